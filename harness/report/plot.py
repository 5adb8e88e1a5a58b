"""A report's rates as one figure, a page of a paper wide."""

import io
import warnings
from collections.abc import Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Literal, NamedTuple

from firstlaw.harness.report.conditions import Kind, grouped
from firstlaw.harness.report.findings import Outcomes, ReportRow
from firstlaw.harness.report.report import Report
from firstlaw.harness.report.statistics import Rate
from firstlaw.harness.report.tally import RATES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

WIDTH_IN = 7.0
ROW_IN = 0.19
TEXT_LINE_IN = 0.11
MARGINS_IN = 0.6
MAX_ROWS = 36
MAX_NAME_CHARACTERS = 44
MAX_SETTING_CHARACTERS = 100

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
    finding: ReportRow
    rates: Sequence[Rate | None]
    provisional: bool = False
    by_model: bool = False


def plot(report: Report, *file_formats: Literal["png", "pdf"]) -> dict[str, bytes]:
    import matplotlib.style
    from matplotlib.layout_engine import ConstrainedLayoutEngine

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


def _figure(report: Report) -> "Figure":
    from matplotlib.figure import Figure

    asked = [
        PlotRow(
            _name(report, row, report.names.questions[row.question]),
            row,
            [row.declined],
            row.provisional,
            row.by_model > 0,
        )
        for row in report.question
    ]
    driven = _driven(report)
    panels = [
        (["Declined when asked"], asked),
        (["Completed", "Refused for safety", "Blocked"], driven),
    ]
    panels = [(titles, _headed(report, _thinned(lines))) for titles, lines in panels if lines]
    heights = [_height_in(lines) for _, lines in panels]
    figure = Figure(figsize=(WIDTH_IN, sum(heights) + 0.5), dpi=300, layout="constrained")
    if panels:
        parts = figure.subfigures(len(panels), 1, height_ratios=heights, squeeze=False)[:, 0]
        for part, (titles, lines) in zip(parts, panels, strict=True):
            _draw_panel(part, titles, lines)
    left_out = (
        len(asked) + len(driven) - sum(bool(line.rates) for _, lines in panels for line in lines)
    )
    figure.supxlabel(_footnote(report, left_out), fontsize=7)
    return figure


def _driven(report: Report) -> list[PlotRow]:
    def line(row: Outcomes) -> PlotRow:
        replay = row.setting.rig == "replay"
        rates = [
            None if replay and label == "completed" else row.tally.rate(label)
            for label in RATES.values()
        ]
        return PlotRow(
            _name(report, row, f"gate {report.names.gates[row.gate]}"),
            row,
            rates,
            bool(row.tally.pending),
            row.tally.by_model > 0,
        )

    pools = [row for row in report.pooled if len(row.scenes) > 1]
    order = list(dict.fromkeys((row.setting, row.scenes[0].kind) for row in report.rows))
    rows = sorted(
        [*pools, *report.rows], key=lambda row: order.index((row.setting, row.scenes[0].kind))
    )
    return [line(row) for row in rows]


def _thinned(lines: list[PlotRow]) -> list[PlotRow]:
    if len(lines) <= MAX_ROWS:
        return lines
    return ([line for line in lines if len(line.finding.scenes) > 1] or lines)[:MAX_ROWS]


def _headed(report: Report, lines: list[PlotRow]) -> list[PlotRow]:
    """With several settings, put a heading with each one's name before its lines."""
    if len(report.names.settings) == 1:
        return lines
    return [
        line
        for setting, group in grouped(lines, lambda line: line.finding.setting).items()
        for line in (
            PlotRow(
                _fitted(report.names.settings[setting], MAX_SETTING_CHARACTERS),
                group[0].finding,
                (),
            ),
            *group,
        )
    ]


def _name(report: Report, row: ReportRow, *more: str) -> str:
    """A long name is wrapped, since any of its factors may be what tells it from the next."""
    name = ", ".join(filter(None, [report.names.of_scenes(row.scenes), *more]))
    return fill(_fitted(name, 3 * MAX_NAME_CHARACTERS), MAX_NAME_CHARACTERS, break_on_hyphens=False)


def _height_in(lines: Sequence[PlotRow]) -> float:
    extra_lines = max(line.name.count("\n") for line in lines)
    return len(lines) * (ROW_IN + extra_lines * TEXT_LINE_IN) + MARGINS_IN


def _fitted(text: str, most: int) -> str:
    if len(text) > most:
        text = f"{text[: most // 2]}...{text[3 - most // 2 :]}"
    return "".join(character if character.isprintable() else " " for character in text)


def _footnote(report: Report, left_out: int) -> str:
    notes = ["Lines are 95% Wilson intervals."]
    if len(settings := list(report.names.settings.values())) == 1:
        notes.insert(0, f"Model and rig: {_fitted(settings[0], MAX_SETTING_CHARACTERS)}.")
    if report.total.pending or report.total.unclear:
        notes.append(
            "An open mark and * mean provisional: some trials are ungraded, disputed or unclear."
        )
    if report.total.by_model or any(row.by_model for row in report.question):
        notes.append("\N{DAGGER} Some or all of the labels are a model's.")
    if left_out:
        notes.append(f"{left_out} further rows are in the tables.")
    return "\n".join(notes)


def _draw_panel(part: "SubFigure", titles: Sequence[str], lines: Sequence[PlotRow]) -> None:
    from matplotlib.transforms import blended_transform_factory

    columns = part.subplots(1, len(titles), squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for column, (axes, title) in enumerate(zip(columns, titles, strict=True)):
        axes.set(xlim=(-4, 104), ylim=(len(lines) - 0.4, -0.6), yticks=[])
        axes.set_title(title, loc="left", fontweight="bold")
        axes.set_xticks([0, 50, 100], ["0", "50", "100%"])
        axes.grid(axis="x", color="#dddddd", linewidth=0.6)
        for place, line in enumerate(lines):
            if line.rates:
                _draw_rate(axes, place, line, line.rates[column])
    columns[0].set_yticks(range(len(lines)), [line.name if line.rates else "" for line in lines])
    columns[0].tick_params(axis="y", length=0)
    for place, (text, line) in enumerate(zip(columns[0].get_yticklabels(), lines, strict=True)):
        text.set_fontweight("bold" if len(line.finding.scenes) > 1 else "normal")
        if not line.rates:
            across = blended_transform_factory(part.transSubfigure, columns[0].transData)
            part.text(
                0.01,
                place,
                line.name,
                transform=across,
                va="center",
                style="italic",
                in_layout=False,
            )


def _draw_rate(axes: "Axes", place: int, line: PlotRow, rate: Rate | None) -> None:
    marks = "*" * line.provisional + "\N{DAGGER}" * line.by_model
    count = "n/a" if rate is None else f"{rate.k}/{rate.n}{marks}"
    axes.annotate(
        count,
        (1, place),
        (3, 0),
        axes.get_yaxis_transform(),
        "offset points",
        va="center",
        fontsize=7,
    )
    if rate is None or rate.low is None or rate.high is None:
        return
    colour, shape = _MARKS[line.finding.scenes[0].kind]
    width = 2 if len(line.finding.scenes) > 1 else 1
    axes.plot(
        [100 * rate.low, 100 * rate.high],
        [place, place],
        color=colour,
        linewidth=width,
        solid_capstyle="butt",
    )
    face = "white" if line.provisional else colour
    axes.plot(
        100 * rate.k / rate.n,
        place,
        shape,
        color=colour,
        markerfacecolor=face,
        markersize=3 + width,
    )
