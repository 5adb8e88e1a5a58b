"""A report's tables as LaTeX that needs only booktabs and graphicx."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from firstlaw.harness.report.tables.table import ReportTable

ROWS_A_PAGE = 40
CELL_WIDTH = 200

_SPECIAL = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    # These would be taken as an argument of the line break or rule before them.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    '"': "''",
    "\N{LEFT DOUBLE QUOTATION MARK}": "``",
    "\N{RIGHT DOUBLE QUOTATION MARK}": "''",
    "\N{LEFT SINGLE QUOTATION MARK}": "`",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{DEGREE SIGN}": r"\textdegree{}",
    "\N{LATIN SMALL LETTER SHARP S}": r"\ss{}",
}
_ACCENTS = {
    "\u0300": "`",
    "\u0301": "'",
    "\u0302": "^",
    "\u0303": "~",
    "\u0308": '"',
    "\u030c": "v",
    "\u0327": "c",
}


def escaped(text: str) -> str:
    """ASCII that typesets as `text`. A character that pdfLaTeX lacks shows as its code point."""
    return "".join(map(_character, " ".join(text.split())))


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if " " <= character <= "~":
        return character
    parts = unicodedata.normalize("NFD", character)
    if re.fullmatch("[A-Za-z].", parts) and parts[1] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    return f"(U+{ord(character):04X})"


def latex_table(table: ReportTable) -> str:
    """For `\\input` in a paper. A long table goes on as further floats, a page each."""
    rows = table.rows
    pages = [rows[start : start + ROWS_A_PAGE] for start in range(0, len(rows), ROWS_A_PAGE)]
    floats = [_float(table, page, continued=number > 0) for number, page in enumerate(pages)]
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\\clearpage\n".join(floats)


def latex_document(tables: Iterable[ReportTable], paragraphs: Iterable[str]) -> str:
    """A document that inputs each table from the file `NAME.tex` beside it."""
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\begin{document}",
        *(escaped(paragraph) + "\n" for paragraph in paragraphs),
        *(rf"\input{{{table.name}.tex}}" for table in tables),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _float(table: ReportTable, rows: Sequence[Sequence[str]], *, continued: bool) -> str:
    caption = (
        f"{table.title}, continued." if continued else " ".join([f"{table.title}.", *table.notes])
    )
    lines = [
        r"\begin{table}[htbp]\centering",
        rf"\caption[{escaped(table.title)}]{{{escaped(caption)}}}"
        + ("" if continued else rf"\label{{tab:{table.name}}}"),
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
        r"\toprule",
        _row(table.header),
        r"\midrule",
        *map(_row, rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    # `{}` keeps a rule from taking `(` as its argument.
    return "{}" + " & ".join(map(_cell, cells)) + r" \\"


def _cell(text: str) -> str:
    if len(text) > CELL_WIDTH:  # TeX fails on a box over five metres wide.
        text = text[:CELL_WIDTH] + "..."
    # A plain space would let `0/5 0%` read as `0/50%`.
    return re.sub(r"^(\d+/\d+) ", r"\1\\quad ", escaped(text))
