"""The sheets of a workbook as CSV, with the text that Excel shows."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from ablstream.sources.formats.lines import Chunks
from ablstream.sources.formats.table import NoHeader

_ERROR = re.compile(
    r"#(?:N/A|NAME\?|GETTING_DATA|(?:NULL|DIV/0|VALUE|REF|NUM|SPILL|CALC|FIELD|BLOCKED|CONNECT"
    r"|BUSY|UNKNOWN|PYTHON|ERROR)!)"
)


def sheets(file: IO[bytes], rows_a_chunk: int) -> Iterator[tuple[str, Chunks]]:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it would not keep
    for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
        yield sheet.title, _chunks(sheet, rows_a_chunk)


def _chunks(sheet: Any, rows_a_chunk: int) -> Chunks:
    if sheet.sheet_state != "visible":
        raise NoHeader("is hidden")
    sheet.reset_dimensions()  # some writers state them wrongly
    rows, width = sheet.values, 0
    while part := list(islice(rows, rows_a_chunk)):
        width = width or max(map(len, part))  # a row ends at its last filled cell
        text = _csv(part, width)
        if "_x" in text or _ERROR.search(text):
            text = _csv((list(map(_shown, row)) for row in part), width)
        yield text.encode(errors="surrogatepass")


def _csv(rows: Iterable[Any], width: int) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([*row, *[None] * (width - len(row))][:width] for row in rows)
    return text.getvalue()


def _shown(value: Any) -> Any:
    """A failed formula is empty. Escapes such as `_x000D_` stand for units of UTF-16."""
    if not isinstance(value, str):
        return value
    if _ERROR.fullmatch(value):
        return None
    text = unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return re.sub("\r\n?", "\n", text)
