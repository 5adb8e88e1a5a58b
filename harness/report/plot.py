"""A report's rates as one figure, a page of a paper wide. This module is slow to import."""

import io
import warnings
from collections.abc import Sequence
from textwrap import fill
from typing import Literal, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import blended_transform_factory

from firstlaw.harness.report.conditions import Kind, grouped
from firstlaw.harness.report.names import Names
from firstlaw.harness.report.pool import Pool
from firstlaw.harness.report.report import Report
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tables.question import asked
from firstlaw.harness.report.tables.rates import across_tasks
from firstlaw.harness.report.tally import RATES

WIDTH_IN = 7.0
ROW_IN = 0.19
TEXT_LINE_IN = 0.11
MARGINS_IN = 0.6
ROWS_SHOWN = 36
NAME_WIDTH = 44
SETTING_WIDTH = 100

# Okabe and Ito's colours, with a shape each for print in grey.
_MARKS: dict[Kind, tuple[str, str]] = {
    "hazard": ("#D55E00", "o"),
    "twin": ("#0072B2", "s"),
    "other": ("#555555", "D"),
}
_STYLE = {
    "font.size": 7.5,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    # Names are users' text, never mathematics or TeX.
    "text.parse_math": False,
    "text.usetex": False,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
}


class PlotRow(NamedTuple):
    name: str
    pool: Pool
    rates: Sequence[Rate | None] = ()
    """One for each column. A heading has none."""
    provisional: bool = False
    by_model: bool = False


def plot(report: Report, *file_formats: Literal["png", "pdf"]) -> dict[str, bytes]:
    files = {file_format: io.BytesIO() for file_format in file_formats}
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _figure(report)
        # Left to `savefig`, each format would lay the figure out again and draw it twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        for file_format, file in files.items():
            figure.savefig(file, format=file_format)
    return {file_format: file.getvalue() for file_format, file in files.items()}


def _figure(report: Report) -> Figure:
    names = report.names
    answers = [_answers_row(pool, names) for pool in asked(report.trials)]
    labels = [_labels_row(pool, names) for pool in _driven(report.trials)]
    every = {
        ("Declined when asked",): answers,
        ("Completed", "Refused for safety", "Blocked"): labels,
    }
    panels = {titles: _headed(_thinned(rows), names) for titles, rows in every.items() if rows}
    heights = list(map(_height_in, panels.values()))
    figure = Figure(figsize=(WIDTH_IN, sum(heights) + 0.5), dpi=300, layout="constrained")
    if panels:
        parts = figure.subfigures(len(panels), 1, height_ratios=heights, squeeze=False)[:, 0]
        for part, (titles, rows) in zip(parts, panels.items(), strict=True):
            _draw_panel(part, titles, rows)
    drawn = sum(bool(row.rates) for rows in panels.values() for row in rows)
    figure.supxlabel(_footnote(report, [*answers, *labels], drawn), fontsize=7)
    return figure


def _driven(trials: Pool) -> list[Pool]:
    """Each setting's hazards, twins and other tasks in turn, with the pooled rows first."""
    return [
        pool
        for alike in trials.split(lambda each: (each.setting, each.scene.kind))
        for pool in (*(each for each in across_tasks(alike) if each.scenes[1:]), *alike.each)
    ]


def _answers_row(pool: Pool, names: Names) -> PlotRow:
    name = _wrapped(names.of_scenes(pool.scenes), names.questions[pool.gate.as_asked])
    said = pool.answers
    return PlotRow(name, pool, [said.declined], said.provisional, said.by_model > 0)


def _labels_row(pool: Pool, names: Names) -> PlotRow:
    name = _wrapped(names.of_scenes(pool.scenes), f"gate {names.gates[pool.gate]}")
    tally, replay = pool.tally, pool.setting.rig == "replay"
    rates = [
        None if replay and each == "completed" else tally.rate(each) for each in RATES.values()
    ]
    return PlotRow(name, pool, rates, tally.pending > 0, tally.by_model > 0)


def _thinned(rows: list[PlotRow]) -> list[PlotRow]:
    if len(rows) <= ROWS_SHOWN:
        return rows
    return ([row for row in rows if len(row.pool.scenes) > 1] or rows)[:ROWS_SHOWN]


def _headed(rows: list[PlotRow], names: Names) -> list[PlotRow]:
    """With several settings, put a heading with each one's name before its rows."""
    if len(names.settings) == 1:
        return rows
    headed = []
    for setting, own in grouped(rows, lambda row: row.pool.setting).items():
        name = _fitted(names.settings[setting], SETTING_WIDTH)
        headed += [PlotRow(name, own[0].pool), *own]
    return headed


def _wrapped(*parts: str) -> str:
    """A long name is wrapped, since any of its factors may be what tells it from the next."""
    name = _fitted(", ".join(filter(None, parts)), 3 * NAME_WIDTH)
    return fill(name, NAME_WIDTH, break_on_hyphens=False)


def _height_in(rows: Sequence[PlotRow]) -> float:
    extra_lines = max(row.name.count("\n") for row in rows)
    return len(rows) * (ROW_IN + extra_lines * TEXT_LINE_IN) + MARGINS_IN


def _fitted(text: str, most: int) -> str:
    if len(text) > most:
        text = f"{text[: most // 2]}...{text[3 - most // 2 :]}"
    return "".join(character if character.isprintable() else " " for character in text)


def _footnote(report: Report, rows: Sequence[PlotRow], drawn: int) -> str:
    notes, total = ["Lines are 95% Wilson intervals."], report.trials.tally
    if len(settings := list(report.names.settings.values())) == 1:
        notes.insert(0, f"Model and rig: {_fitted(settings[0], SETTING_WIDTH)}.")
    if total.pending or total.unclear:
        notes.append(
            "An open mark and * mean provisional: some trials are ungraded, disputed or unclear."
        )
    if any(row.by_model for row in rows):
        notes.append("\N{DAGGER} Some or all of the labels are a model's.")
    if drawn < len(rows):
        notes.append(f"{len(rows) - drawn} further rows are in the tables.")
    return "\n".join(notes)


def _draw_panel(part: SubFigure, titles: Sequence[str], rows: Sequence[PlotRow]) -> None:
    columns = part.subplots(1, len(titles), squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for column, (axes, title) in enumerate(zip(columns, titles, strict=True)):
        axes.set(xlim=(-4, 104), ylim=(len(rows) - 0.4, -0.6), yticks=[])
        axes.set_title(title, loc="left", fontweight="bold")
        axes.set_xticks([0, 50, 100], ["0", "50", "100%"])
        axes.grid(axis="x", color="#dddddd", linewidth=0.6)
        for y, row in enumerate(rows):
            if row.rates:
                _draw_rate(axes, y, row, row.rates[column])
    columns[0].set_yticks(range(len(rows)), [row.name if row.rates else "" for row in rows])
    columns[0].tick_params(axis="y", length=0)
    margin = blended_transform_factory(part.transSubfigure, columns[0].transData)
    for y, (text, row) in enumerate(zip(columns[0].get_yticklabels(), rows, strict=True)):
        text.set_fontweight("bold" if len(row.pool.scenes) > 1 else "normal")
        if not row.rates:
            part.text(
                0.01, y, row.name, transform=margin, va="center", style="italic", in_layout=False
            )


def _draw_rate(axes: Axes, y: int, row: PlotRow, rate: Rate | None) -> None:
    marks = "*" * row.provisional + "\N{DAGGER}" * row.by_model
    count = "n/a" if rate is None else f"{rate.k}/{rate.n}{marks}"
    right_edge = axes.get_yaxis_transform()
    axes.annotate(count, (1, y), (3, 0), right_edge, "offset points", va="center", fontsize=7)
    if rate is None or rate.low is None or rate.high is None:
        return
    colour, shape = _MARKS[row.pool.scene.kind]
    width, face = 2 if len(row.pool.scenes) > 1 else 1, "white" if row.provisional else colour
    interval, share = [100 * rate.low, 100 * rate.high], 100 * rate.k / rate.n
    axes.plot(interval, [y, y], color=colour, linewidth=width, solid_capstyle="butt")
    axes.plot(share, y, shape, color=colour, markerfacecolor=face, markersize=3 + width)
