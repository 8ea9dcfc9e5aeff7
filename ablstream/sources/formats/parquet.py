"""The rows of a Parquet file, without the columns that hold sound, images or embeddings."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ablstream.limits import BATCH_BYTES
from ablstream.sources.formats.fields import flattened

_JUDGED_ROWS = 32


def rows(file: IO[bytes], rows_a_chunk: int) -> Iterator[list[dict[str, Any]]]:
    table = ParquetFile(file, buffer_size=BATCH_BYTES, pre_buffer=False)
    paths = [leaf.path for leaf in table.schema if not _is_bulky(table, leaf)]
    for part in table.iter_batches(rows_a_chunk, columns=paths, use_threads=False):
        schema = pa.schema(map(_in_microseconds, part.schema))
        yield (part if schema == part.schema else part.cast(schema, safe=False)).to_pylist()


def _is_bulky(table: ParquetFile, leaf: Any) -> bool:
    if leaf.physical_type in ("FLOAT", "DOUBLE"):
        return leaf.max_repetition_level > 0 and leaf.name in ("element", "item", "array")
    if "BYTE_ARRAY" not in leaf.physical_type or leaf.logical_type.type != "NONE":
        return False
    if leaf.physical_type == "FIXED_LEN_BYTE_ARRAY":  # an id or a hash
        return True
    # Impala and older writers store text as bytes too, so only the values tell.
    parts = table.iter_batches(_JUDGED_ROWS, columns=[leaf.path], use_threads=False)
    for part in parts:
        cells = (cell for row in part.to_pylist() for cell in flattened(row, depth=9).values())
        if values := [cell for cell in cells if cell and isinstance(cell, bytes)]:
            return 2 * sum(map(_is_binary, values)) > len(values)
    return False


def _is_binary(value: bytes) -> bool:
    """Text in any 8-bit encoding has none of the first control characters."""
    return min(value[:4096]) < ord("\t")


def _in_microseconds(field: pa.Field) -> pa.Field:
    """Python's times end at microseconds, and pyarrow needs pandas for any finer."""
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct(map(_in_microseconds, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(_in_microseconds(kind.key_field), _in_microseconds(kind.item_field))
    elif hasattr(kind, "value_field"):
        if (item := _in_microseconds(kind.value_field)) != kind.value_field:
            kind = pa.large_list(item)
    elif getattr(kind, "unit", None) == "ns":
        if pa.types.is_timestamp(kind):
            kind = pa.timestamp("us", kind.tz)
        else:
            kind = pa.time64("us") if pa.types.is_time(kind) else pa.duration("us")
    return field.with_type(kind)
