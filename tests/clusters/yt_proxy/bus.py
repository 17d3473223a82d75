"""The wire format of YTsaurus's RPC proxies: protobuf messages in packets of parts, without checksums."""

import os
import struct

FIXED_HEADER = struct.Struct("<IHH16sIQ")
SIGNATURE, NULL_PART = 0x78616D4F, 0xFFFFFFFF
MESSAGE, ACKNOWLEDGEMENT = 0, 1


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(fields):
    def field(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        return varint(number << 3 | 2) + varint(len(value)) + value

    return b"".join(field(number, value) for number, value in fields.items())


def decode(data):
    fields, rest = {}, iter(data)

    def number(byte):
        return byte if byte < 128 else byte & 127 | number(next(rest)) << 7

    for first in rest:
        tag = number(first)
        if tag & 7 == 0:
            fields[tag >> 3] = number(next(rest))
        else:
            size = {1: 8, 5: 4}.get(tag & 7) or number(next(rest))
            fields[tag >> 3] = bytes(next(rest) for _ in range(size))
    return fields


def new_guid():
    return b"\x09" + os.urandom(8) + b"\x11" + os.urandom(8)


class Bus:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    def __iter__(self):
        """Each message's kind, header and further parts."""
        while header := self.reader.read(FIXED_HEADER.size):
            _, kind, flags, packet, count, _ = FIXED_HEADER.unpack(header)
            if kind != MESSAGE:
                continue
            sizes = struct.unpack_from(f"<{count}I", self.reader.read(12 * count + 8))
            parts = [None if size == NULL_PART else self.reader.read(size) for size in sizes]
            if flags & 1:
                self.writer.write(FIXED_HEADER.pack(SIGNATURE, ACKNOWLEDGEMENT, 0, packet, 0, 0))
            yield parts[0][:4], decode(parts[0][4:]), parts[1:]

    def send(self, kind, header, parts):
        parts = [kind + encode(header), *parts]
        fixed = FIXED_HEADER.pack(SIGNATURE, MESSAGE, 0, os.urandom(16), len(parts), 0)
        sizes = struct.pack(f"<{len(parts)}I", *(NULL_PART if part is None else len(part) for part in parts))
        self.writer.write(fixed + sizes + bytes(8 * len(parts) + 8) + b"".join(filter(None, parts)))
