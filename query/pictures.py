"""Rows as a figure for a paper."""

import logging
import os
import warnings
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from lexspace.errors import InputError, LexspaceError, UsageError
from lexspace.numeric.chance import LEVEL
from lexspace.rendering import printable
from lexspace.results import Comparison, Frequency, Keyword, MapPoint, Sense
from lexspace.store import output
from lexspace.text.source import FilePath

log = logging.getLogger("lexspace")

_CREATOR = "Drawn by lexspace"
# Each format's name for the program that made a file, and what keeps the date out of it.
_METADATA = {
    "svg": {"Creator": _CREATOR, "Date": None},
    "png": {"Software": _CREATOR},
    "pdf": {"Creator": _CREATOR, "CreationDate": None},
}
# Okabe and Ito's colours, which the colour-blind can tell apart. The markers serve in black and white.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS = "os^Dv<>P"
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "lexspace",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}
_MOST_LABELS = 100
_WIDTH, _HEIGHT, _LINE = 6.3, 3.6, 0.19

# A place along the axis, a value, and the ends of its interval if it has one.
_Point = tuple[Any, float, float | None, float | None]


def _label(value: object) -> str:
    text = printable(str(value))
    return text if len(text) <= 50 else text[:49] + "…"


def _is_scale(values: Sequence[Any]) -> bool:
    return len(set(values)) > 2 and all(type(value) in (int, float) or isinstance(value, date) for value in values)


def _lines(axes: Any, series: dict[str, list[_Point]], by: str, measure: str) -> list[Any]:
    from matplotlib.ticker import MaxNLocator

    handles = []
    for number, points in enumerate(series.values()):
        places, values, *ends = zip(*points, strict=True)
        colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
        handles += axes.plot(places, values, color=colour, marker=marker if len(points) < 60 else "", markersize=3.5)
        low, high = ([float("nan") if end is None else end for end in side] for side in ends)
        axes.fill_between(places, low, high, color=colour, alpha=0.15, linewidth=0)
        if type(places[0]) is int:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel=_label(by.partition(":")[0]), ylabel=measure)
    axes.grid(axis="y", alpha=0.3)
    return handles


def _dots(axes: Any, series: dict[str, list[_Point]], measure: str) -> list[Any]:
    names = list(dict.fromkeys(point[0] for points in series.values() for point in points))
    if len(names) > _MOST_LABELS:
        raise UsageError(f"A figure has room for {_MOST_LABELS} rows, not {len(names):,}. Give -n, or larger groups.")
    handles = []
    for number, points in enumerate(series.values()):
        colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
        heights = [names.index(point[0]) + 0.7 * ((number + 0.5) / len(series) - 0.5) for point in points]
        handles += axes.plot([point[1] for point in points], heights, marker, color=colour, markersize=4)
        for height, (_, _, low, high) in zip(heights, points, strict=True):
            if low is not None:
                axes.hlines(height, low, high, color=colour, linewidth=1)
    axes.set_yticks(range(len(names)), list(map(_label, names)))
    axes.set(xlabel=measure, ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="x", alpha=0.3)
    axes.figure.set_figheight(max(1.8, 1 + _LINE * len(names) * max(1, len(series) * 0.6)))
    return handles


def _chart(axes: Any, series: dict[str, list[_Point]], by: str | None, measure: str) -> None:
    """Lines over numbers and dates, and otherwise a dot for each row."""
    is_trend = by is not None and _is_scale([point[0] for points in series.values() for point in points])
    handles = _lines(axes, series, by or "", measure) if is_trend else _dots(axes, series, measure)
    (axes.set_ylim if is_trend else axes.set_xlim)(0, None)
    if any(series):
        labels = list(map(_label, series))
        axes.figure.legend(handles, labels, loc="outside upper left", ncols=1 if max(map(len, labels)) > 18 else 4)


def _frequency(axes: Any, rows: Sequence[Frequency], by: str | None) -> None:
    series: dict[str, list[_Point]] = {}
    for row in rows:
        series.setdefault(row.word if by else "", []).append(
            (row.group if by else row.word, row.per_million, row.low, row.high)
        )
    if len(series) > len(_COLOURS):
        raise UsageError(f"A figure has room for {len(_COLOURS)} words in groups, not {len(series):,}. Name fewer.")
    _chart(axes, series, by, "Per million words (95% interval)")


def _senses(axes: Any, rows: Sequence[Sense], by: str | None) -> None:
    series: dict[str, list[_Point]] = {}
    for row in rows:
        name = f"{row.sense}: {', '.join(row.words[:3])}"
        series.setdefault(name if by else "", []).append((row.group if by else name, row.share, row.low, row.high))
    _chart(axes, series, by, "Share (95% interval)")


def _marked(axes: Any, series: dict[bool | None, list[_Point]], *, is_trend: bool) -> None:
    """Filled where a finding passes, hollow where it does not, and a cross where nothing can be told."""
    styles = {
        True: ("o", _COLOURS[0], f"q < {LEVEL}"),
        False: ("o", "white", "Within chance"),
        None: ("x", "none", "Not tested"),
    }
    for passes, (marker, fill, name) in styles.items():
        if points := [point[:2] if is_trend else point[1::-1] for point in series.get(passes, ())]:
            axes.plot(*zip(*points, strict=True), marker, color=_COLOURS[0], markerfacecolor=fill, label=name)
    axes.figure.legend(loc="outside upper left", ncols=3)


def _tested(axes: Any, points: list[_Point], q: list[float | None], by: str | None, measure: str) -> None:
    is_trend = by is not None and _is_scale([point[0] for point in points])
    (handle,) = _lines(axes, {"": points}, by or "", measure) if is_trend else _dots(axes, {"": points}, measure)
    handle.set_marker("")
    series: dict[bool | None, list[_Point]] = {}
    for place, (point, value) in enumerate(zip(points, q, strict=True)):
        series.setdefault(None if value is None else value < LEVEL, []).append(
            point if is_trend else (place, *point[1:])
        )
    _marked(axes, series, is_trend=is_trend)


def _compare(axes: Any, rows: Sequence[Comparison], by: str | None) -> None:
    if not (rows := [row for row in rows if row.similarity is not None and row.group != row.baseline]):
        raise InputError("No group but the baseline has a vector, so there is nothing to plot.")
    points: list[_Point] = [(row.group, row.similarity or 0.0, None, None) for row in rows]
    _tested(axes, points, [row.q for row in rows], by, f"Similarity to {_label(rows[0].baseline)} (cosine)")


def _keywords(axes: Any, rows: Sequence[Keyword], by: str | None) -> None:
    points: list[_Point] = [(row.word, row.log_ratio, row.low, row.high) for row in rows]
    _tested(axes, points, [row.q for row in rows], None, f"log₂ of the ratio of rates, {by} (95% interval)")
    axes.axvline(0, color="black", linewidth=0.8)


def _map(axes: Any, rows: Sequence[MapPoint], by: str | None) -> None:
    """Each label takes the nearest place beside its point that no earlier one has."""
    axes.figure.set_figheight(_WIDTH * 0.8)
    axes.scatter([row.x for row in rows], [row.y for row in rows], 12, [_COLOURS[row is rows[0]] for row in rows])
    axes.set(xticks=[], yticks=[], xlabel="First principal component", ylabel="Second principal component")
    axes.margins(0.15)
    axes.figure.draw_without_rendering()
    from matplotlib.transforms import Bbox

    dots = axes.transData.transform([(row.x, row.y) for row in rows])
    taken: list[Any] = [Bbox([dot - 3, dot + 3]) for dot in dots]
    for row in rows:
        label = axes.annotate(_label(row.word), (row.x, row.y), (0, 0), textcoords="offset points", va="center")
        label.set(in_layout=False, weight="bold" if row is rows[0] else "normal")
        for rise, side in ((rise, side) for rise in (0, 8, -8, 16, -16, 24, -24) for side in (1, -1)):
            label.set(position=(4 * side, rise), ha="left" if side > 0 else "right")
            if not label.get_window_extent().count_overlaps(taken):
                break
        taken.append(label.get_window_extent())


_DRAWERS: dict[type, Callable[[Any, Any, str | None], None]] = {
    Frequency: _frequency,
    Sense: _senses,
    Comparison: _compare,
    Keyword: _keywords,
    MapPoint: _map,
}


def _is_ours(path: FilePath) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) < 50_000_000 and _CREATOR.encode() in Path(path).read_bytes()


def draw(rows: Sequence[Any], path: FilePath, by: str | None, index: Path) -> None:
    """An earlier figure of ours is replaced, and no other file."""
    if (kind := Path(path).suffix.lower().lstrip(".")) not in _METADATA:
        raise UsageError(f"--plot takes a file whose name ends in .svg, .png or .pdf, not {os.fspath(path)!r}.")
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError:
        raise LexspaceError("--plot needs matplotlib: pip install 'lexspace[plot]'") from None
    if not rows:
        raise InputError("There are no rows to plot.")
    if os.path.exists(path) and not _is_ours(path):
        raise InputError(f"{os.fspath(path)} exists, and is no figure that lexspace drew. Name another file.")
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure((_WIDTH, _HEIGHT), layout="constrained")
        _DRAWERS[type(rows[0])](figure.add_subplot(), rows, by)
        with output.replacing(path, overwrite=True, index=index) as draft:
            figure.savefig(draft, format=kind, dpi=300, metadata=_METADATA[kind])
    if kind != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        log.warning("The font lacks some of the figure's characters. An .svg file leaves them to its viewer's fonts.")
