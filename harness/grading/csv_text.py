"""CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Where a cell could start, also for a spreadsheet that splits at semicolons or tabs.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[ "]*[=+@-])')


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would run as a formula gets an apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_FORMULA_START.sub(r"\1'", c) if isinstance(c, str) else c for c in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig", "replace")
