"""Writing CSV that a spreadsheet opens safely, and finding the header in CSV that people saved."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence

MAX_TITLE_ROWS = 50
# Where a cell could start, also for a spreadsheet that splits at semicolons or tabs.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[ "]*[=+@-])')


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would run as a formula gets an apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_FORMULA_START.sub(r"\1'", c) if isinstance(c, str) else c for c in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig", "replace")


def find_header(
    lines: Iterable[str], is_header: Callable[[Sequence[str]], bool]
) -> tuple[int, str] | None:
    """The index of the first line that is a header, and the delimiter that makes it one."""
    for index, line in zip(range(MAX_TITLE_ROWS), lines, strict=False):
        for delimiter in ",;\t|":
            if is_header(next(csv.reader([line[:10_000]], delimiter=delimiter))):
                return index, delimiter
    return None
