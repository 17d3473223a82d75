"""The figure by which the sides' answers are compared. `checksum.rs` gives the same."""

from __future__ import annotations

from datetime import date
from decimal import Context, Decimal
from typing import Any


def checksum(result: Any) -> str:
    """Takes rows or an Arrow table."""
    if isinstance(result, list):
        rows, totals = len(result), [sum(map(as_number, column)) for column in zip(*result, strict=True)]
    else:
        rows, totals = result.num_rows, [sum(map(total, column.chunks)) for column in result.columns]
    return f"{rows} rows, {sum(weight * each for weight, each in enumerate(totals, 1)) % 2**64}"


def as_number(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, date):
        return (value - date(1970, 1, 1)).days
    if isinstance(value, Decimal):
        return int(value.scaleb(-int(value.as_tuple().exponent), Context(prec=80)))
    return int(value or 0)


def total(array: Any) -> int:
    """The sum of the numbers and of the strings' lengths, at any depth."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_list(array.type) or pa.types.is_map(array.type):
        return total(array.values)
    if pa.types.is_struct(array.type):
        return sum(map(total, array.flatten()))
    if pa.types.is_string(array.type):
        array = pc.binary_length(array)
    elif pa.types.is_date(array.type):
        array = array.cast(pa.int32())
    return as_number(pc.sum(array).as_py())
