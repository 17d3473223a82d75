//! Text and bytes. Positions count from 1, and regular expressions are Java's.

functions! {
    /// The code of the first character.
    ascii(text);
    /// The bytes in Base64.
    base64(bytes);
    /// The bytes that Base64 text stands for.
    unbase64(text);
    /// The length in bits.
    bit_length(text);
    /// Removes these characters from both ends.
    btrim(text, characters: value);
    /// The character with this code, modulo 256.
    chr(code);
    /// The same text, compared by another collation.
    collate(text, collation: value);
    /// The name of its collation.
    collation(text);
    /// Joins the parts that are not null.
    concat_ws(separator: value; ..parts);
    /// Whether it holds `part`.
    contains(text, part: value);
    /// Text from bytes.
    decode(bytes, charset: value);
    /// Bytes from text.
    encode(text, charset: value);
    /// The choice at a position.
    elt(position; ..choices);
    /// Whether it ends with `suffix`.
    endswith(text, suffix: value);
    /// Whether it starts with `prefix`.
    startswith(text, prefix: value);
    /// The item's position in a comma-separated list, or 0.
    find_in_set(item, list);
    /// The number with thousands separators.
    format_number(number, decimals: value);
    /// Formats as `printf` does.
    format_string(format: value; ..arguments);
    /// Capitalises each word.
    initcap(text);
    /// The position of the first `part`, or 0.
    instr(text, part: value);
    /// Whether its bytes are valid UTF-8.
    is_valid_utf8(text);
    /// Replaces invalid bytes with U+FFFD.
    make_valid_utf8(text);
    /// The text, or an error if it is not valid UTF-8.
    validate_utf8(text);
    /// The text, or null if it is not valid UTF-8.
    try_validate_utf8(text);
    /// The first characters.
    left(text, length: value);
    /// The last characters.
    right(text, length: value);
    /// The number of characters, or of bytes in a binary.
    length(text);
    /// The edit distance.
    levenshtein(left, right);
    /// The position of the first `part` at or after `start`, or 0.
    locate(part: value, text, start: value);
    /// In lower case.
    lower(text);
    /// In upper case.
    upper(text);
    /// Pads on the left, or cuts, to a length.
    lpad(text, length: value, padding: value);
    /// Pads on the right, or cuts, to a length.
    rpad(text, length: value, padding: value);
    /// Removes leading spaces.
    ltrim(text);
    /// Removes trailing spaces.
    rtrim(text);
    /// Removes leading and trailing spaces.
    trim(text);
    /// Whether the Luhn checksum holds.
    luhn_check(digits);
    /// Replaces letters with `X` and `x`, and digits with `n`.
    mask(text);
    /// The length in bytes.
    octet_length(text);
    /// Overwrites from a position.
    overlay(text, replacement: value, position: value);
    /// A part of a URL, such as `HOST` or `QUERY`.
    parse_url(url, part: value);
    /// [`parse_url`], or null for a malformed URL.
    try_parse_url(url, part: value);
    /// Random letters and digits.
    randstr(length: value, seed: value);
    /// The number of matches.
    regexp_count(text, pattern: value);
    /// A group of the first match, or an empty string.
    regexp_extract(text, pattern: value, group: value);
    /// A group of every match.
    regexp_extract_all(text, pattern: value, group: value);
    /// The position of the first match, or 0.
    regexp_instr(text, pattern: value);
    /// Replaces every match.
    regexp_replace(text, pattern: value, replacement: value);
    /// The first match, or null.
    regexp_substr(text, pattern: value);
    /// The text several times over.
    repeat(text, times: value);
    /// Replaces every occurrence.
    replace(text, search: value, replacement: value);
    /// An array of sentences, each an array of words.
    sentences(text);
    /// The Soundex code.
    soundex(text);
    /// That many spaces.
    space(count);
    /// Splits at each match of a regular expression.
    split(text, pattern: value);
    /// One part after splitting at plain text.
    split_part(text, delimiter: value, position: value);
    /// Part of the text.
    substring(text, start: value, length: value);
    /// What precedes the `count`th delimiter, or follows it from the end if negative.
    substring_index(text, delimiter: value, count: value);
    /// Bytes from `hex`, `utf-8` or `base64` text.
    to_binary(text, format: value);
    /// [`to_binary`], or null where it would fail.
    try_to_binary(text, format: value);
    /// A number as text in a format such as `999D99`.
    to_char(value, format: value);
    /// A decimal from text in a format such as `999D99`.
    to_number(text, format: value);
    /// [`to_number`], or null where it would fail.
    try_to_number(text, format: value);
    /// Replaces each character of `from` with its counterpart in `to`.
    translate(text, from: value, to: value);
    /// Decodes form-encoded text.
    url_decode(text);
    /// [`url_decode`], or null where it would fail.
    try_url_decode(text);
    /// Form-encodes text.
    url_encode(text);
}
