//! Hashes, encryption, assertions and facts about the query.

functions! {
    /// Reverses [`aes_encrypt`].
    aes_decrypt(bytes, key: value);
    /// [`aes_decrypt`], or null where it would fail.
    try_aes_decrypt(bytes, key: value);
    /// Encrypts with AES-GCM.
    aes_encrypt(bytes, key: value);
    /// Fails the query unless the condition holds.
    assert_true(condition, message: value);
    /// The CRC-32 checksum.
    crc32(bytes);
    /// The current catalog's name.
    current_catalog();
    /// The current database's name.
    current_database();
    /// The user's name.
    current_user();
    /// Spark's 32-bit Murmur3 hash.
    hash(; ..values);
    /// The length of the part of the file that the row came from.
    input_file_block_length();
    /// The offset of the part of the file that the row came from.
    input_file_block_start();
    /// The file that the row came from.
    input_file_name();
    /// The MD5 digest, in hexadecimal.
    md5(bytes);
    /// A number that is unique and increasing, but not consecutive.
    monotonically_increasing_id();
    /// Fails the query.
    raise_error(message: value);
    /// The SHA-1 digest, in hexadecimal.
    sha1(bytes);
    /// A SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal.
    sha2(bytes, bits: value);
    /// The row's partition.
    spark_partition_id();
    /// The value's type, as DDL.
    type_of as "typeof" (value);
    /// A random UUID.
    uuid();
    /// Spark's version and revision.
    version();
    /// The 64-bit xxHash.
    xxhash64(; ..values);
}
