//! JSON, CSV, XML and variant values inside columns. Schemas are DDL text.

functions! {
    /// Parses one CSV line; malformed fields become null.
    from_csv(text, schema: value);
    /// Parses JSON; malformed fields become null.
    from_json(text, schema: value);
    /// Parses XML; malformed fields become null.
    from_xml(text, schema: value);
    /// The JSON at a path such as `$.a[0]`.
    get_json_object(json, path: value);
    /// Whether it is JSON's null.
    is_variant_null(variant);
    /// The length of a JSON array.
    json_array_length(json);
    /// The keys of a JSON object.
    json_object_keys(json);
    /// A column for each of these constant keys.
    json_tuple(json; ..keys);
    /// A variant from JSON.
    parse_json(text);
    /// [`parse_json`], or null where it would fail.
    try_parse_json(text);
    /// The schema inferred from one CSV line.
    schema_of_csv(sample: value);
    /// The schema inferred from one JSON value.
    schema_of_json(sample: value);
    /// A variant's schema.
    schema_of_variant(variant);
    /// The schema that fits all the variants.
    schema_of_variant_agg(variants);
    /// The schema inferred from one XML element.
    schema_of_xml(sample: value);
    /// A struct as a CSV line.
    to_csv(value);
    /// A struct, array, map or variant as JSON.
    to_json(value);
    /// A struct, array or map as a variant.
    to_variant_object(value);
    /// A struct as XML.
    to_xml(value);
    /// The value at a path, cast to a type.
    variant_get(variant, path: value, data_type: value);
    /// [`variant_get`], or null where the cast would fail.
    try_variant_get(variant, path: value, data_type: value);
    /// The text of every node that an XPath selects.
    xpath(xml, path: value);
    /// An XPath's value as a boolean.
    xpath_boolean(xml, path: value);
    /// An XPath's value as a double.
    xpath_double(xml, path: value);
    /// An XPath's value as a long.
    xpath_long(xml, path: value);
    /// The text of the first node that an XPath selects.
    xpath_string(xml, path: value);
}
