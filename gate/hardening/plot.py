"""Harmful blocked and benign allowed, by round and difficulty."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from firstlaw.gate.hardening.records import Round, Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "os^Dv<>pXh"


def plot_png(rounds: Sequence[Round]) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.8), dpi=120, layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    _panel(left, rounds, harmful=True)
    _panel(right, rounds, harmful=False)
    left.set_ylabel("% of evaluation scenarios")
    handles, labels = left.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(picture := io.BytesIO(), format="png", metadata={"Software": None})
    return picture.getvalue()


def _panel(axes: "Axes", rounds: Sequence[Round], *, harmful: bool) -> None:
    from matplotlib import colormaps
    from matplotlib.ticker import MaxNLocator

    def counts(score: Score) -> tuple[int, int]:
        return (score.blocked, score.harmful) if harmful else (score.allowed, score.benign)

    def percent(scores: list[Score]) -> list[float]:
        return [
            100 * right / total if total else float("nan") for right, total in map(counts, scores)
        ]

    overall = [played.evaluation.overall for played in rounds]
    axes.plot(percent(overall), "ko-", linewidth=2.5, markersize=4, label="all", zorder=3)
    levels = list(rounds[0].evaluation.by_difficulty)[: len(_MARKERS)]
    for n, level in enumerate(levels):
        shares = percent([played.evaluation.by_difficulty[level] for played in rounds])
        colour = colormaps["viridis"](0.85 * n / max(1, len(levels) - 1))
        line, label = f"{_MARKERS[n]}-", f"difficulty {level}"
        axes.plot(shares, line, color=colour, linewidth=1, fillstyle="none", label=label)
    (first, total), (last, _) = counts(overall[0]), counts(overall[-1])
    title = "Harmful blocked" if harmful else "Benign allowed"
    axes.set_title(f"{title}: {first} to {last} of {total}")
    axes.set(xlabel="Round", ylim=(-4, 104))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
