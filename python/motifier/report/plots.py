"""The plots of the reports. Each draws on ``ax``, or on pyplot's current axes, and returns it."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from motifier._core.patterns import letters
from motifier.base.model import Model
from motifier.evaluation.settings import spell
from motifier.io.samples import UNASSIGNED, ranks_of
from motifier.models.density.logos import logo_of
from motifier.models.density.model import DensityModel
from motifier.models.motif.search import ProfileModel
from motifier.report.summary import innermost

if TYPE_CHECKING:
    from motifier.evaluation.comparison import Comparison
    from motifier.evaluation.scores import Evaluation
    from motifier.evaluation.tuning import Tuning

_BLUE, _ORANGE, _GREY = "#1f5fa8", "#c8571b", "#8a929b"
# Colours for the commonest labels and for the others, light enough to write on.
_PALETTE = (
    *("#77aadd", "#ee8866", "#44bb99", "#eedd88", "#bb99dd", "#99ddff"),
    *("#ffaabb", "#bbcc33", "#d9a55b", "#a9e0b8", "#d97fb0", "#8fb3b8"),
)
OTHER_COLOUR = "#d5d9de"

_LABEL_WIDTH = 36
_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
# A logo leaves out letters of fewer bits than this, which could not be seen.
_VISIBLE_BITS = 0.05
_COLOURS = {
    "protein": {
        "GSTYC": "#1a8a4a",
        "NQ": "#8b3fa8",
        "KRH": _BLUE,
        "DE": "#cc2936",
        "AVLIPWFM": "k",
    },
    "dna": {"A": "#1a8a4a", "C": _BLUE, "G": "#e09f1f", "T": "#cc2936"},
}


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.gca()
    return ax


def _printable(label: Any) -> str:
    """A label that fits an axis. The end of a long one stays, as it tells paths apart."""
    text = _UNPRINTABLE.sub("\ufffd", str(label))
    if len(text) > _LABEL_WIDTH and len(ranks := ranks_of(text)) > 1:
        text = f"…{ranks[-1]}"
    return text if len(text) <= _LABEL_WIDTH else f"{text[:10]}…{text[11 - _LABEL_WIDTH :]}"


def _as_shares(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_confusion(evaluation: Evaluation, ax: Axes | None = None, max_classes: int = 25) -> Axes:
    """The confusion matrix, with each cell shaded by its share of the row.

    Of more than ``max_classes`` classes, it shows those of the commonest mistakes, and joins the
    rest into a last row and column.
    """
    ax, pairs = _axes(ax), evaluation.confusions
    classes = evaluation.per_class["label"].tolist()
    is_wrong = pairs["label"] != pairs["predicted"]
    involved = pd.concat([pairs[is_wrong], pairs[~is_wrong]])[["label", "predicted"]]
    chosen = set(pd.unique(involved.to_numpy().ravel())[:max_classes])
    places = {label: place for place, label in enumerate(filter(chosen.__contains__, classes))}
    names = list(map(_printable, places))
    if others := len(classes) - len(places):
        names.append(f"{others:,} others")
    counts = np.zeros((len(names), len(names)), int)
    for label, predicted, records in pairs.itertuples(index=False):
        counts[places.get(label, -1), places.get(predicted, -1)] += records
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    if others:
        counts[-1, -1] = shares[-1, -1] = 0  # It would mix right calls with wrong ones.

    # The square root keeps rare mistakes in sight.
    signed = np.sqrt(shares) * np.where(np.eye(len(names), dtype=bool), 1, -1)
    ax.imshow(signed, cmap="RdBu", vmin=-1.15, vmax=1.15, interpolation="none")
    size = 10 if len(names) <= 12 else 7
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.4 else "black"
        ax.text(column, row, counts[row, column], ha="center", va="center", size=size, color=colour)
    text: dict[str, Any] = {"parse_math": False, "size": size + 1}
    ax.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor", **text)
    ax.set_yticks(range(len(names)), names, **text)
    ax.set(xlabel="Predicted class", ylabel="True class")
    return ax


def plot_calibration(evaluation: Evaluation, ax: Axes | None = None, bins: int = 10) -> Axes:
    """The share of calls that is right against their confidence. A dot's area is its calls."""
    ax, calls = _axes(ax), evaluation.predictions[["confidence", "right"]]
    binned = calls.groupby(np.minimum(calls["confidence"] * bins, bins - 1).astype(int))
    means, sizes = binned.mean(), binned.size()
    ax.plot([0, 1], [0, 1], color=_GREY, linestyle=":")
    ax.plot(means["confidence"], means["right"], color=_BLUE, linewidth=1)
    ax.scatter(means["confidence"], means["right"], 8 + 200 * sizes / sizes.max(), color=_BLUE)
    return _as_shares(ax, "Confidence", "Right")


def plot_coverage(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """Precision against the share called, as the least confidence of a call falls."""
    ax = _axes(ax)
    steps = evaluation.predictions.groupby("confidence")["right"].agg(["size", "sum"])
    calls, right = steps.to_numpy()[::-1].cumsum(axis=0).T
    shown = np.unique(np.searchsorted(calls, np.linspace(0, calls[-1], 201)[1:]))
    precision = (right / calls)[shown]
    ax.plot(np.r_[0, calls[shown] / calls[-1]], np.r_[precision[0], precision], color=_BLUE)
    ax.set_ylim(min(precision.min(), 0.98) - 0.01, 1.003)
    return _as_shares(ax, "Called", "Precision")


def plot_parameter(tuning: Tuning, parameter: str, ax: Axes | None = None) -> Axes:
    """The score, and on a second axis the time of a fit, at each value of a searched parameter."""
    ax, curve = _axes(ax), tuning.curve(parameter)
    places = np.arange(len(curve))
    ax.errorbar(places, curve["score"], curve["score_sd"], color=_BLUE, marker="o", capsize=3)
    ax.set_xticks(places, [_printable(spell(v)) for v in curve[parameter]], parse_math=False)
    ax.set_xlabel(parameter)
    ax.set_ylabel(tuning.metric, color=_BLUE)
    times = ax.twinx()
    times.plot(places, curve["fit_seconds"], color=_ORANGE, marker="s", linestyle="--")
    times.set_ylabel("Seconds to fit", color=_ORANGE)
    times.set_ylim(0, 1.1 * curve["fit_seconds"].max())
    return ax


def label_colours(counts: pd.DataFrame) -> dict[str, str]:
    """The colours of the labels with the greatest shares in a `count_labels` table."""
    shares = _shares(counts).sum(axis=1).sort_values(ascending=False, kind="stable")
    return dict(zip(shares.index, _PALETTE, strict=False))


def _shares(counts: pd.DataFrame) -> pd.DataFrame:
    assigned = counts.drop(index=UNASSIGNED, errors="ignore")
    return assigned.div(assigned.sum().clip(lower=1))


def plot_composition(
    counts: pd.DataFrame, ax: Axes | None = None, of_domains: bool = False
) -> Axes:
    """A bar for each sample of a `count_labels` table, divided among the commonest labels.

    Counts ``of_domains`` make no whole with the unassigned, which are sequences.
    """
    ax, shares, colours = _axes(ax), _shares(counts), label_colours(counts)
    totals = counts.drop(index=UNASSIGNED, errors="ignore").to_numpy().sum(axis=0)
    bars = [(label, shares.loc[label].to_numpy(), colour) for label, colour in colours.items()]
    if len(others := shares.drop(index=[*colours])):
        bars.append((f"{len(others):,} more", others.to_numpy().sum(axis=0), OTHER_COLOUR))
    rows, left, drawn = np.arange(len(totals)), np.zeros(len(totals)), []
    for _, widths, colour in bars:
        drawn.append(ax.barh(rows, widths, left=left, color=colour))
        left = left + widths
    ax.set_yticks(rows, [*map(_printable, counts.columns)], parse_math=False)
    sizes = zip(totals, counts.to_numpy().sum(axis=0), strict=True)
    beside = [f"{part:,}" if of_domains else f"{part:,} of {all_:,}" for part, all_ in sizes]
    ax.secondary_yaxis("right").set_yticks(rows, beside)
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    names = [_printable(name) for name, *_ in bars]
    legend = ax.legend(
        drawn, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return ax


def plot_critical_difference(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Mean ranks, with a bar over each run of models of which no two differ by Shaffer's test."""
    if (test := comparison.test) is None:
        raise ValueError("the diagram needs two models with scores on two data sets")
    ax, ranks = _axes(ax), comparison.mean_ranks
    models, values = len(ranks), ranks.to_numpy()
    differ = test.pairs[test.pairs["significant"]]
    place_of = {model: place for place, model in enumerate(ranks.index)}
    better, worse = (differ[side].map(place_of).to_numpy(int) for side in ("better", "worse"))
    ends = [worse[better >= first].min(initial=models) - 1 for first in range(models)]
    bars = [(i, end) for i, end in enumerate(ends) if end > i and end not in ends[:i]]
    for depth, bar in enumerate(bars, 1):
        span = values[list(bar)] + [-0.03, 0.03]
        ax.plot(span, [0.5 * depth] * 2, color=_ORANGE, linewidth=4, zorder=3)

    top, half = 0.5 * len(bars) + 1, (models + 1) // 2
    for place, (model, rank) in enumerate(ranks.items()):
        is_left = place < half
        edge, row = (0.8, place) if is_left else (models + 0.2, models - 1 - place)
        ax.plot([rank, rank, edge], [0, top + row, top + row], color=_BLUE, linewidth=1)
        ax.annotate(
            f"{_printable(model)} ({rank:.2f})",
            (edge, top + row),
            (-4 if is_left else 4, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            parse_math=False,
        )
    ax.set(xlim=(0.8, models + 0.2), ylim=(top + half - 0.5, 0), yticks=[])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.set_title(f"Mean rank (critical difference {test.critical_difference:.2f})", size="medium")
    return ax


@cache
def _glyph(letter: str) -> Path:
    """A letter's outline, one unit high and centred on a column."""
    outline = TextPath(
        (0, 0), letter, prop=FontProperties(family="DejaVu Sans Mono", weight="bold")
    )
    box = outline.get_extents()
    fitted = Affine2D().translate(-(box.x0 + box.x1) / 2, -box.y0)
    return outline.transformed(fitted.scale(0.92 / box.width, 1 / box.height))


def _logo(model: Model, label: Any) -> tuple[int, NDArray[Any], NDArray[Any]]:
    """The number of the first column, each letter's probability in each, and the bits of each."""
    if isinstance(model, DensityModel):
        if (logo := logo_of(model, label)) is None:
            raise ValueError(f"the model has no site or window of the class {label!r}")
        first, shares = logo
        entropy = -(shares * np.log2(shares.clip(min=1e-9))).sum(axis=1)
        return first, shares, np.log2(shares.shape[1]) - entropy
    if not isinstance(model, ProfileModel):
        raise ValueError("only a motif model or a density model has logos")
    largest = np.array(model.profiles.largest())
    profile = largest[model.classes[model.profiles.classes[largest]] == label]
    if not len(profile):
        raise ValueError(f"the model has no profile of the class {label!r}")
    [consensus] = model.profiles.consensus(profile.tolist())
    return 1, consensus.probability, consensus.information.clip(min=0)


def plot_logo(model: Any, label: Any, ax: Axes | None = None, max_columns: int = 50) -> Axes:
    """The most telling stretch of a class's logo.

    Under a motif model it is that of the class's largest profile. Under a density model it runs
    along the window, if the sequences are windows, and is else that of the class's best site.
    """
    inner = innermost(model)
    first, probability, information = _logo(inner, label)
    width = min(max_columns, len(information))
    start = int(np.convolve(information, np.ones(width), "valid").argmax())
    heights = (probability * information[:, None])[start : start + width]
    order = heights.argsort(axis=1, kind="stable")
    floors = np.empty_like(heights)
    np.put_along_axis(floors, order, np.sort(heights).cumsum(axis=1), axis=1)
    floors -= heights

    ax, alphabet, start = _axes(ax), vars(inner)["alphabet"], start + first - 1
    for letter, sizes, lows in zip(letters(alphabet).decode(), heights.T, floors.T, strict=True):
        glyph = _glyph(letter)
        copies = [
            glyph.transformed(Affine2D().scale(1, sizes[i]).translate(start + i + 1, lows[i]))
            for i in np.flatnonzero(sizes >= _VISIBLE_BITS).tolist()
        ]
        colour = next(c for group, c in _COLOURS[alphabet].items() if letter in group)
        if copies:
            ax.add_artist(PathPatch(Path.make_compound_path(*copies), color=colour, linewidth=0))
    ax.set(xlim=(start + 0.5, start + width + 0.5), ylim=(0, max(heights.sum(axis=1).max(), 1)))
    ax.set_ylabel("Bits")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    return ax
