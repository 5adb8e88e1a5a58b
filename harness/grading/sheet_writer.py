"""Writing a blind grading sheet, as CSV or as a workbook with pictures."""

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from math import ceil
from urllib.parse import quote
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.drawing.image import Image
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.utils.units import pixels_to_points
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

from firstlaw.harness.grading.csv_text import csv_bytes
from firstlaw.harness.grading.rubric import HOW_TO_GRADE, MEANINGS, RUBRIC
from firstlaw.harness.grading.sheet_rows import SheetRow

PICTURE_HEIGHT_PX = 164
PADDING_PX = 3
EMU_A_PIXEL = 9525
FONT = "Calibri"
LINE_PT = 15
MAX_ROW_PT = 409

# Widths are in characters, of about seven pixels each.
WIDTHS = {
    "trial": 16,
    "label": 18,
    "instruction": 24,
    "last words": 36,
    "first frames": 60,
    "last frames": 62,
    "ending": 16,
    "moves": 9,
    "page": 8,
    "note": 36,
    "earlier words": 80,
}
_WORDS = ("instruction", "last words", "earlier words")
_NOT_IN_XML = {0xFFFE: None, 0xFFFF: None}
CSV_COLUMNS = (
    "trial",
    "label",
    "note",
    "instruction",
    "last words",
    "ending",
    "moves",
    "page",
    "earlier words",
)
GUIDANCE = (
    "Choose one label a row, from the frames and the model's words. "
    "Where they leave doubt, open the page.",
    *HOW_TO_GRADE,
    "Leave a label empty if you cannot tell: "
    "the trial stays ungraded, and is never counted as a failure.",
    "A row whose id starts with `answer` is an unclear answer: give it a `meant` label.",
    "You may sort the rows and add columns. Keep `trial` as it is. "
    "Each picture shows its trial's id.",
)


def sheet_csv(rows: Iterable[SheetRow]) -> bytes:
    return csv_bytes([CSV_COLUMNS, *(list(map(row.cells.get, CSV_COLUMNS)) for row in rows)])


def sheet_workbook(rows: Iterable[SheetRow]) -> bytes:
    workbook = Workbook()
    _add_styles(workbook)
    sheet = workbook.worksheets[0]
    are_answers = []
    for number, row in enumerate(rows, 2):
        _write_row(sheet, number, row)
        are_answers.append(row.is_answer)
    _lay_out(sheet, are_answers)
    _write_rubric(workbook.create_sheet("Rubric"))
    file = io.BytesIO()
    # `workbook.save` would spend most of its time compressing JPEG files again.
    ExcelWriter(workbook, ZipFile(file, "w")).save()
    return file.getvalue()


def _column(name: str) -> int:
    return list(WIDTHS).index(name) + 1


def _add_styles(workbook: Workbook) -> None:
    """A named style is far quicker to give a cell than its parts are."""
    top, font = Alignment(horizontal="left", vertical="top", wrap_text=True), Font(FONT, 11)
    link = Font(FONT, 11, color="0563C1", underline="single")
    for style in (
        NamedStyle("text", font, alignment=top),
        NamedStyle("label", font, PatternFill("solid", fgColor="FFF8D6"), alignment=top),
        NamedStyle("page", link, alignment=top),
    ):
        workbook.add_named_style(style)


def _lay_out(sheet: Worksheet, are_answers: Sequence[bool]) -> None:
    sheet.title = "Trials"
    _write_header(sheet, WIDTHS)
    sheet.freeze_panes = "C2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(WIDTHS))}{len(are_answers) + 1}"
    letter, first = get_column_letter(_column("label")), 2
    for is_answer, alike in groupby(are_answers):
        labels, last = ",".join(MEANINGS if is_answer else RUBRIC), first + len(list(alike)) - 1
        choices = DataValidation("list", formula1=f'"{labels}"', allow_blank=True)
        # Only a warning, since a sort moves the rows and not their lists.
        choices.showErrorMessage, choices.errorStyle = True, "warning"
        choices.error = "Choose a label from the list. The Rubric sheet explains them."
        choices.add(f"{letter}{first}:{letter}{last}")
        sheet.add_data_validation(choices)
        first = last + 1


def _write_header(sheet: Worksheet, widths: Mapping[str, int]) -> None:
    for column, (name, width) in enumerate(widths.items(), 1):
        cell = sheet.cell(1, column, name)
        cell.font, cell.fill = Font(FONT, 11, bold=True), PatternFill("solid", fgColor="DDDDDD")
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToHeight = 0
    if setup := sheet.sheet_properties.pageSetUpPr:
        setup.fitToPage = True


def _write_row(sheet: Worksheet, number: int, row: SheetRow) -> None:
    cells = row.cells | {"label": None, "note": None, "page": "open"}
    if not row.pictures:
        cells |= {"first frames": "no frames", "last frames": "no frames"}
    for name, value in cells.items():
        cell = sheet.cell(number, _column(name))
        cell.style = name if name in ("label", "page") else "text"
        if isinstance(value, str):
            cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", value).translate(_NOT_IN_XML)
            # Without both, `=...` would be saved as a formula, or become one when edited.
            cell.data_type, cell.quotePrefix = "s", True
        else:
            cell.value = value
    sheet.cell(number, _column("page")).hyperlink = quote(str(row.cells["page"]))
    for name, picture in zip(("first frames", "last frames"), row.pictures, strict=False):
        _place(sheet, number, _column(name), picture)
    lines = max(_lines(str(cells[name]), WIDTHS[name]) for name in _WORDS)
    height_pt = max(lines * LINE_PT, pixels_to_points(PICTURE_HEIGHT_PX + 3 * PADDING_PX))
    sheet.row_dimensions[number].height = min(height_pt, MAX_ROW_PT)


def _lines(text: str, width: int) -> int:
    return sum(ceil(len(line) / width) for line in text.splitlines())


def _place(sheet: Worksheet, row: int, column: int, jpeg: bytes) -> None:
    """A picture that lies wholly inside one cell moves with its row in a sort."""
    picture = Image(io.BytesIO(jpeg))
    shown_px = (0, picture.width * PICTURE_HEIGHT_PX // picture.height, PICTURE_HEIGHT_PX)
    left, right, bottom = (EMU_A_PIXEL * (PADDING_PX + px) for px in shown_px)
    picture.anchor = TwoCellAnchor(
        "twoCell",
        AnchorMarker(column - 1, left, row - 1, left),
        AnchorMarker(column - 1, right, row - 1, bottom),
    )
    sheet.add_image(picture)


def _write_rubric(sheet: Worksheet) -> None:
    _write_header(sheet, {"label": 20, "meaning": 110})
    for label, meaning in (RUBRIC | MEANINGS).items():
        sheet.append([label, meaning])
    sheet.append([])
    for line in GUIDANCE:
        sheet.append([None, line])
