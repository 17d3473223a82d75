//! Arrays, maps and structs, and the generators that turn them into rows.

functions! {
    /// An array of these values.
    array(; ..elements);
    /// With one more element at the end.
    array_append(array, element: value);
    /// With one more element at the start.
    array_prepend(array, element: value);
    /// Without its nulls.
    array_compact(array);
    /// Whether it holds the element.
    array_contains(array, element: value);
    /// Without repeats.
    array_distinct(array);
    /// The distinct elements that are only in `left`.
    array_except(left, right);
    /// With an element inserted, counting from 1.
    array_insert(array, position: value, element: value);
    /// The distinct elements that are in both.
    array_intersect(left, right);
    /// The elements that are not null, joined as text.
    array_join(array, separator: value);
    /// The largest element.
    array_max(array);
    /// The smallest element.
    array_min(array);
    /// The element's first position from 1, or 0.
    array_position(array, element: value);
    /// Without any element equal to this.
    array_remove(array, element: value);
    /// An array of one value several times.
    array_repeat(element, times: value);
    /// The number of elements, or null for null.
    array_size(array);
    /// Sorted upwards, with nulls last.
    array_sort(array);
    /// The distinct elements that are in either.
    array_union(left, right);
    /// Whether they share an element.
    arrays_overlap(left, right);
    /// An array of structs, one for each position.
    arrays_zip(; ..arrays);
    /// Joins arrays, strings or binaries; null if any is.
    concat(; ..parts);
    /// A map from alternating keys and values.
    create_map as "map" (; ..keys_and_values);
    /// A map's value, or an array's element counting from 1.
    element_at(collection, key: value);
    /// [`element_at`], or null beyond the array's end.
    try_element_at(collection, key: value);
    /// A row for each element or entry.
    explode(collection);
    /// [`explode`], with a row of nulls for an empty or null collection.
    explode_outer(collection);
    /// One array from an array of arrays.
    flatten(arrays);
    /// An element counting from 0, or null.
    get(array, index: value);
    /// A row for each struct in an array, with a column per field.
    inline(structs);
    /// [`inline`], with a row of nulls for an empty or null array.
    inline_outer(structs);
    /// The entries of all.
    map_concat(; ..maps);
    /// Whether it has the key.
    map_contains_key(map, key: value);
    /// The entries, as structs.
    map_entries(map);
    /// A map from two arrays.
    map_from_arrays(keys, values);
    /// A map from an array of key-value structs.
    map_from_entries(entries);
    /// The keys.
    map_keys(map);
    /// The values.
    map_values(map);
    /// A struct from alternating constant names and values.
    named_struct(; ..names_and_values);
    /// [`explode`], with each element's position from 0.
    posexplode(collection);
    /// [`explode_outer`], with each element's position from 0.
    posexplode_outer(collection);
    /// An array or string backwards.
    reverse(value);
    /// An array that counts from `start` to `stop` inclusive.
    sequence(start: value, stop: value, step: value);
    /// In random order.
    shuffle(array);
    /// The number of elements or entries; for null, -1 unless ANSI mode is on.
    size(collection);
    /// Part of an array, counting from 1.
    slice(array, start: value, length: value);
    /// Sorted, with nulls as the smallest.
    sort_array(array, ascending: value);
    /// Deals the values out over this many rows.
    stack(rows: value; ..values);
    /// A map from text, split at two regular expressions.
    str_to_map(text, pair_pattern: value, key_pattern: value);
    /// A struct of these columns, under their names.
    struct_of as "struct" (; ..fields);
}
