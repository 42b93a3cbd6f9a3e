"""A network's figure: the choice of drawing, and the legend."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from effconn._util import checks
from effconn._util.wording import number_of
from effconn.data.names import aligned
from effconn.plot.graph import UNTESTED, draw_graph
from effconn.plot.layout import Layout
from effconn.plot.marks import KINDS, SAME_TIME, Mark, marks_of
from effconn.plot.matrix import HATCHED, draw_matrix
from effconn.plot.places import SCALP, ring, spots_of
from effconn.plot.style import legend

GRAPH_NODES = 24  # a convention: the most in a ring whose names stay legible at the default size
SMALLEST_NAME = 6  # points; a convention
BELOW: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}


def network(
    links: pd.DataFrame,
    names: Sequence[str],
    *,
    same_time: pd.DataFrame | None = None,
    effects: pd.DataFrame | None = None,
    left_out: Sequence[str] = (),
    step: str = "",
    truth: Any = None,
    self_links: bool = True,
    kind: str = "auto",
    positions: Any = None,
    scalp: Mapping[str, Any] = MappingProxyType({}),
    ax: Axes | None = None,
) -> Axes:
    """Draw a table of links as a "graph" or a "matrix", by default a graph if that is legible.

    Width or shade gives a pair's strongest lag in bits, and numbers give its lags. Colour gives the sign or,
    with `truth`, a [source, target] matrix of the real links, marks hits, misses and false links.
    Its diagonal counts only with `self_links`. Links in a `same_time` table are dotted in a graph, with a
    head only if they are oriented, and are rings in a matrix.

    `effects` has a pair's source, target, net effect and its error, which settle the sign where lags differ.
    `left_out` names the nodes that were never tested, and `step` is one sample in words, such as "4 ms".
    With `positions`, a graph has its nodes there. Otherwise it has them on the `scalp`, if that gives each
    a place of its own within or near the unit circle, or else in a ring.
    """
    checks.one_of("kind", kind, ("auto", "graph", "matrix"))
    simultaneous, net_effects = (
        [] if table is None else [*table.itertuples()] for table in (same_time, effects)
    )
    every_link = [*links.itertuples(), *simultaneous]
    top = max((link.bits for link in every_link if 0 < link.bits < np.inf), default=np.nan)
    true = None if truth is None else {(a, b) for a, b in _pairs(truth, names) if self_links or a != b}
    marks = marks_of(links, simultaneous, net_effects, true, top)
    untested = set(left_out) & set(names)

    on_scalp, backdrop = False, np.array([])
    if positions is not None:
        if kind == "matrix":
            raise ValueError('positions are for a graph. Leave out kind="matrix".')
        spots, kind = spots_of(positions, names), "graph"
    elif on_scalp := len({tuple(scalp[name]) for name in names if name in scalp}) == len(names):
        spots, backdrop = spots_of(scalp, names), SCALP
    else:
        linked = {name for mark in marks for name in mark.pair}
        spots = ring([name for name in names if name in linked or len(names) <= GRAPH_NODES])
    with_lags = sum(bool(mark.lags) for mark in marks)
    is_graph = kind == "graph"
    if is_graph or (kind == "auto" and (on_scalp or len(spots) <= GRAPH_NODES)):
        layout = Layout(names, spots, marks, backdrop, ax)
        if is_graph or layout.is_sparse():
            layout.arrange()
            is_graph |= layout.size >= SMALLEST_NAME and (on_scalp or len(layout.lags) == with_lags)

    tested = f"{len(names) - len(untested):,} {'tested ' * bool(untested)}nodes"
    remarks = [] if len(links) else [f"No {'lagged ' * bool(simultaneous)}links among {tested}."]
    if is_graph:
        ax, shown, written = draw_graph(ax, layout, untested), {*spots}, [*layout.lags.values()]
        if marks and (unlinked := len({*names} - shown - untested)):
            remarks.append(f"Unlinked and not shown: {unlinked:,} of {len(names):,} nodes.")
    else:
        ax, rows, columns, written = draw_matrix(ax, names, marks, untested)
        shown = {*rows, *columns}
        if len(rows + columns) < 2 * len(names):
            remarks.append(f"Of {len(names):,} nodes, only rows and columns with a link are shown.")
    if hidden := len(untested - shown):
        remarks.append(f"Not tested and not shown: {hidden:,} of {len(names):,} nodes.")
    if links.lag.count():
        lags = (
            "Numbers are lags"
            if with_lags
            else f"All {'others ' * bool(simultaneous)}at lag {links.lag.max()}"
        )
        remarks.append(f"{lags}, in steps of {step}." if step else f"{lags}.")
    if "+" in "".join(written):
        remarks.append("+ means that other lags pass too.")
    if dropped := with_lags - len(written):
        remarks.append(f"No room for lags on {number_of(dropped, 'link')}.")

    keys = _keys(marks, top, true is not None, Mark.line if is_graph else Mark.cell)
    if untested & shown:
        keys["not tested"] = Patch(**UNTESTED if is_graph else HATCHED)
    if keys or remarks:
        drop = 4 if is_graph and ax.axison else 0.5  # A map has its ticks and its label there.
        legend(
            ax,
            keys.values(),
            keys,
            "\n".join(remarks),
            ncols=2 + (len(keys) == 3),
            borderaxespad=drop,
            **BELOW,
        )
    return ax


def wiring(matrix: Any, *, kind: str = "auto", ax: Axes | None = None) -> Axes:
    """Draw a known network from its [source, target] matrix, laid out as `network` would lay it out.

    Example:
        >>> [name.get_text() for name in ec.plot.wiring([[0, 1], [0, 0]]).texts]
        ['0', '1']
    """
    names = [str(name) for name in pd.DataFrame(matrix).index]
    links = pd.DataFrame(sorted(_pairs(matrix, names)), columns=["source", "target"])
    return network(links.assign(lag=np.nan, bits=np.nan, sign=np.nan), names, kind=kind, ax=ax)


def _pairs(truth: Any, names: Sequence[str]) -> set[tuple[str, str]]:
    linked = np.nan_to_num(aligned(truth, names))
    return {(names[source], names[target]) for source, target in np.argwhere(linked)}


def _keys(marks: list[Mark], top: float, with_counts: bool, look: Callable) -> dict[str, Any]:
    """The legend's labels, each with the `look` of a mark like those that it explains."""
    counts = Counter(mark.kind for mark in marks)
    samples = {
        f"{kind} ({counts[kind]:,})" if with_counts else kind: Mark((), kind, 0.55)
        for kind in KINDS
        if counts[kind] and set(counts) != {"link"} and kind != SAME_TIME
    }
    if any(mark.same_time for mark in marks):
        samples[SAME_TIME] = Mark((), SAME_TIME, 0.55, same_time=True)
    samples |= {f"{top * share:.2g} bits": Mark((), "link", share) for share in (0.2, 1) if top > 0}
    return {label: Line2D([], [], **look(mark)) for label, mark in samples.items()}
