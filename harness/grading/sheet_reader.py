"""Reading a grading sheet as people return it: sorted, retitled, or with columns added."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import MAX_DATA_BYTES, plain_name, read_bytes, read_text
from firstlaw.harness.grading.csv_text import MAX_TITLE_ROWS, find_header

MAX_WORKBOOK_BYTES = 500_000_000
"""Unpacked and without its pictures, it is also held to MAX_DATA_BYTES."""
MAX_ROWS = 200_000
MAX_COLUMNS = 200


_HEADINGS = {
    "trial": "trial",
    "trial_id": "trial",
    "label": "label",
    "note": "note",
    "notes": "note",
    "ending": "ending",
}
_UNCALCULATED = "(a formula with no saved value)"

Line = Sequence[str]


class Row(NamedTuple):
    """The cells as typed, without the spaces round them."""

    place: str
    trial: str = ""
    label: str = ""
    note: str = ""
    ending: str = ""


def read_sheet(path: Path) -> list[Row]:
    """The rows below each header that has `trial` and `label`. Raises InputError."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: only .xlsx and .csv can be read. Save it as one of those.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path}: is empty. Save or download it again.")
    tables = _worksheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _csv_tables(path)
    headed = [table for table in tables if any(map(_is_header, table[1][:MAX_TITLE_ROWS]))]
    if not headed:
        raise InputError(
            f"{path}: none of the first {MAX_TITLE_ROWS} rows has both the headings "
            "`trial` and `label`. Restore them, and save the sheet as .xlsx or as CSV UTF-8."
        )
    return [row for place, lines in headed for row in _rows(place, lines)]


def _headings(cells: Line) -> list[str | None]:
    return [_HEADINGS.get(plain_name(cell[:40])) for cell in cells[:MAX_COLUMNS]]


def _is_header(cells: Line) -> bool:
    return {"trial", "label"} <= set(_headings(cells))


def _rows(table: str, lines: Sequence[Line]) -> Iterator[Row]:
    headings: list[str | None] = []
    for number, cells in enumerate(lines, 1):
        place = f"{table}, row {number}"
        if _is_header(cells):
            headings = _headings(cells)
            for name in ("trial", "label"):
                if headings.count(name) > 1:
                    raise InputError(f"{place}: two columns are headed `{name}`. Rename one.")
        elif headings:
            typed = [
                (name, cell.strip())
                for name, cell in zip(headings, cells, strict=False)
                if name and cell.strip()
            ]
            note = " ".join(text for name, text in typed if name == "note")
            if typed:
                yield Row(place, **(dict(typed) | {"note": note}))


def _csv_tables(path: Path) -> list[tuple[str, list[Line]]]:
    text = read_text(path, MAX_DATA_BYTES, "CSV UTF-8, or as .xlsx")
    header = find_header(io.StringIO(text, newline=""), _is_header)
    return [(str(path), _csv_lines(path, text, header[1]))] if header else []


def _csv_lines(path: Path, text: str, delimiter: str) -> list[Line]:
    lines: list[Line] = []
    width, file = None, io.StringIO(text, newline="")
    try:
        for cells in csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True):
            if _is_header(cells):
                width = len(cells)
            if width and "".join(cells[width:]).strip():
                raise csv.Error("more cells than headings")
            lines.append(cells)
            _refuse_too_many(path, lines)
    except csv.Error as error:
        cure = f"Put double quotes round a cell that holds `{delimiter}`, and double any inside it."
        raise InputError(f"{path}, row {len(lines) + 1}: {error}. {cure}") from None
    return lines


def _refuse_too_many(path: Path, lines: Sequence[Line]) -> None:
    if len(lines) > MAX_ROWS:
        raise InputError(f"{path}: over the limit of {MAX_ROWS:,} rows. Split it.")


def _worksheets(path: Path) -> list[tuple[str, list[Line]]]:
    data = read_bytes(path, MAX_WORKBOOK_BYTES)
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        text_bytes = sum(part.file_size for part in parts if "xl/media/" not in part.filename)
        if text_bytes > MAX_DATA_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_DATA_BYTES:,} bytes. Split it.")
        with warnings.catch_warnings(action="ignore"):
            return list(_calculated_worksheets(path, data))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        cure = "Save it again as .xlsx, without a password."
        raise InputError(f"{path}: not a readable workbook ({error}). {cure}") from None


def _calculated_worksheets(path: Path, data: bytes) -> Iterator[tuple[str, list[Line]]]:
    """A formula counts as its saved value. One with none must not pass for an empty cell."""
    from openpyxl import load_workbook

    values = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    formulas = load_workbook(io.BytesIO(data), read_only=True)
    for saved, typed in zip(values.worksheets, formulas.worksheets, strict=True):
        lines: list[Line] = []
        # The size that a file states for itself is often wrong, so it is forgotten.
        saved.reset_dimensions()
        typed.reset_dimensions()
        for cells, sources in zip(saved.iter_rows(), typed.values, strict=True):
            pairs = zip(cells[:MAX_COLUMNS], sources, strict=False)
            lines.append([_cell_text(cell.value, cell.data_type, source) for cell, source in pairs])
            _refuse_too_many(path, lines)
        yield f"{path}, sheet {saved.title}", lines


def _cell_text(value: object, data_type: str, source: object) -> str:
    if value is not None:
        return str(value)
    # A formula that gave an empty string is saved with a text type and no value.
    return _UNCALCULATED if source and data_type == "n" else ""
