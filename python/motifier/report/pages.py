"""Self-contained HTML pages: no script, and nothing to fetch. Each says what it leaves out."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import jinja2
import matplotlib
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

import motifier
from motifier.base.explanation import Explanation
from motifier.base.model import Model
from motifier.evaluation.settings import describe, spell
from motifier.io.samples import UNASSIGNED, count_labels
from motifier.io.streams import Source
from motifier.io.tsv import open_output
from motifier.models.density.logos import logo_of
from motifier.models.density.model import DensityModel
from motifier.models.motif.search import ProfileModel
from motifier.report import plots, tracks
from motifier.report.summary import innermost, training_record

if TYPE_CHECKING:
    from motifier.evaluation.comparison import Comparison
    from motifier.evaluation.scores import Evaluation
    from motifier.evaluation.tuning import Tuning

MAX_ROWS = 1000
MAX_CLASSES = 300
_MATRIX_CLASSES = 25
_TOP = 5
# More lines of domains, or bars of samples, make a page slow to write and to open.
_MAX_LINES = 400
_MAX_SAMPLES = 200

_STYLE: Any = {
    "svg.fonttype": "none",  # The browser draws the text, in any script.
    "svg.hashsalt": "motifier",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def write_evaluation(path: Source, evaluation: Evaluation, command: str = "") -> None:
    """Write the page of an `evaluate`. ``command`` is quoted under the title."""
    _write(path, "evaluation", command=command, evaluation=evaluation)


def write_tuning(path: Source, tuning: Tuning, command: str = "") -> None:
    """Write the page of a `tune`."""
    curves = [name for name in tuning.parameters if len(tuning.curve(name)) > 1]
    chosen = pd.DataFrame([{k: spell(v) for k, v in setting.items()} for setting in tuning.chosen])
    chosen.insert(0, "outer fold", chosen.index + 1)
    _write(path, "tuning", command=command, tuning=tuning, curves=curves, chosen=chosen)


def write_comparison(path: Source, comparison: Comparison, command: str = "") -> None:
    """Write the page of a `compare`."""
    _write(path, "comparison", command=command, comparison=comparison)


def write_explanations(
    path: Source, explained: Sequence[tuple[str, Explanation]], records: int = 0, command: str = ""
) -> None:
    """Write the page of some ids and their explanations, which are the first of ``records``."""
    _write(path, "explanations", command=command, explained=explained, records=records)


def write_composition(
    path: Source, counts: pd.DataFrame, command: str = "", names: Mapping[Any, str] | None = None
) -> None:
    """Write the page of a `count_labels` table. ``names`` are the model's ``class_names``."""
    _write(path, "samples", command=command, counts=_named(counts, names), of_domains=False)


def _named(counts: pd.DataFrame, names: Mapping[Any, str] | None) -> pd.DataFrame:
    named = {str(label): name for label, name in (names or {}).items() if name != label}
    return counts.rename(index={label: f"{label} {name}" for label, name in named.items()})


def write_domains(
    path: Source,
    domains: pd.DataFrame,
    counts: pd.DataFrame | None = None,
    command: str = "",
    names: Mapping[Any, str] | None = None,
) -> None:
    """Write the page of a ``scan``, with the composition of ``counts`` or else of its own labels.

    A sequence is drawn to its ``length``, if there is such a column, or else to its last domain.
    """
    counts = count_labels({"domains": domains}) if counts is None else counts
    colours = plots.label_colours(counts.iloc[:, :_MAX_SAMPLES])
    lines = list(islice(tracks.lines(domains, colours), _MAX_LINES + 1))
    counted = counts.drop(index=UNASSIGNED, errors="ignore").to_numpy().sum()
    content = {
        "lines": lines[:_MAX_LINES],
        "of_domains": True,
        "width": tracks.WIDTH,
        "is_stranded": "strand" in domains,
        "is_cut": len(lines) > _MAX_LINES or len(domains) < counted,
    }
    _write(path, "domains", command=command, counts=_named(counts, names), **content)


def write_model(
    path: Source,
    model: Model,
    command: str = "",
    top: int | None = None,
    labels: Sequence[str] = (),
) -> None:
    """Write the page of a model: ``top`` rows for each class, or for those in ``labels``."""
    contents = model.inspect(top or _TOP)
    inner, classes, parts = innermost(model), [], {}
    if "label" in contents:
        parts = dict(iter(contents.groupby("label", sort=False)))
        classes = list(dict.fromkeys([*inner.classes.tolist(), *parts]))
    elif top is None:
        contents = model.inspect()
    names = inner.class_names | model.class_names
    known = {str(name): label for label, name in names.items()} | {str(c): c for c in classes}
    if unknown := [label for label in labels if known.get(label) not in classes]:
        raise ValueError(f"the model lists nothing under the class {unknown[0]!r}")
    with_logo = set()
    if isinstance(inner, ProfileModel):
        with_logo = set(inner.classes[inner.profiles.classes].tolist())
    elif isinstance(inner, DensityModel):
        with_logo = {label for label in inner.classes.tolist() if logo_of(inner, label)}
    sections = [
        {
            "label": label,
            "name": names.get(label),
            "rows": parts.get(label, contents[:0]).drop(columns=["label", "name"], errors="ignore"),
            "has_logo": label in with_logo,
        }
        for label in [known[label] for label in labels] or classes[:MAX_CLASSES]
    ]
    content = {"record": training_record(model), "sections": sections, "contents": contents}
    content["window"] = inner.window if isinstance(inner, DensityModel) else None
    _write(path, "model", command=command, model=model, classes=len(classes), **content)


def _figure(
    plot: Callable[..., Any],
    width: float,
    height: float,
    *arguments: Any,
    box: Any = None,
    **settings: Any,
) -> Markup:
    """A plot as inline SVG. Matplotlib escapes the text in it.

    Placing the axes in a ``box`` saves measuring the plot, which takes longer than drawing it.
    """
    drawing = io.StringIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((width, height))
        plot(*arguments, ax=figure.add_axes(box) if box else figure.add_subplot(), **settings)
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(
            drawing, format="svg", bbox_inches=None if box else "tight", metadata=unsigned
        )
    svg = "<svg" + drawing.getvalue().partition("<svg")[2]
    # A tenth of a point is all that shows, and halves a page of logos.
    return Markup(re.sub(r'<path d="[^"]*', lambda d: re.sub(r"(\.\d)\d+", r"\1", d[0]), svg))


def _cell(value: Any) -> Any:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else value


def _write(path: Source, template: str, **content: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("motifier.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "describe": describe}
    environment.globals |= {
        "figure": _figure,
        "plots": plots,
        "version": motifier.__version__,
        "max_rows": MAX_ROWS,
        "max_samples": _MAX_SAMPLES,
        "unassigned": UNASSIGNED,
        "matrix_classes": _MATRIX_CLASSES,
    }
    page = environment.get_template(f"{template}.html").render(content)
    with open_output(path) as file:
        file.write(page.encode(errors="replace"))
