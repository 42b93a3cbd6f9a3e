"""Where the parts of a graph go, and whether they have room.

The nodes have their places already: in a ring, on a scalp or on a map. Each link, name and list of lags is
a set of points, and takes in turn the one of a few candidate places that best keeps clear of the rest.
Positions are complex numbers, and they and sizes are in points.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.bezier import BezierSegment
from scipy.spatial import KDTree

from effconn.plot.marks import Mark
from effconn.plot.names import shortened, text_width, wrapped
from effconn.plot.style import size_in_points

# These are conventions of legibility, as are the proportions in the code. None affects a result.
INSIDE_LETTERS = 3  # the longest name to write inside its node
LEVEL_NAMES = 8  # the most names round a ring to write level; more would stray towards their neighbours
RADIUS = 16  # of a node that has room
SPACING = 66  # between typical neighbours, which leaves room for a head and a lag
PAGE = np.array([760, 700])  # the most room that a new figure gives
CLEAR_RUN = 31  # the least area for each point of line, for the eye to follow a link among the others
CLEARANCE = 5.5  # round a label: too much for another to slip between its points
CROSSED, COVERS = 100, 1e4  # the costs of a label that a line runs through, and that hides something
LAG_SIZE, LAG_LETTERS = 8.5, 11  # the type, and the longest list of lags to write
SIDES = np.exp(1j * np.pi / 8 * np.arange(16))  # of a node
# The candidates for a link: the angles to its left at which it leaves its tail and meets its head.
LEAVE, MEET = np.mgrid[1.2:-1.2:17j, 1.2:-1.2:17j].reshape(2, -1)
ENDS = [0, -1]  # of a curve
ALONG = np.linspace(0, 1, 61)  # where a curve is sampled, from its tail to its head
ASIDE = 9 * np.r_[0, SIDES[::2]]  # from a link's line to its lags, which are best on it, and midway
LAG_COSTS = np.add.outer(6 * abs(ASIDE), 20 * abs(ALONG - 0.5)).ravel()
BEZIER = BezierSegment(np.eye(4))(ALONG).T  # the weights of a cubic curve's four control points, there


class Layout:
    """These `spots` of `names` and their links, on `ax` or else on a page, with the points of a `backdrop`.

    One unit of the spots is `unit` points. That is known at once, and `arrange` does the slow part.
    """

    def __init__(
        self,
        names: Sequence[str],
        spots: dict[str, complex],
        marks: list[Mark],
        backdrop: Any,
        ax: Axes | None,
    ) -> None:
        room = size_in_points(ax) if ax else PAGE
        most = int(np.clip(room[0] / 24, 10, 18))
        short = dict(zip(names, shortened(names, 2 * most)))
        self.labels = {name: wrapped(short[name], most) for name in spots}
        letters = max(map(text_width, sum(self.labels.values(), ["ab"])))
        nodes = np.array([*spots.values()] or [0j])
        self.inside = letters <= INSIDE_LETTERS
        self.turned = not self.inside and len(nodes) > LEVEL_NAMES and np.allclose(abs(nodes), 1)

        # The scale fills given axes. On a page, it only spaces the nodes out.
        view = ax.viewLim.get_points() @ (1, 1j) if ax and ax.has_data() else []  # of a map that is there
        span = np.ptp(xy(np.r_[nodes, backdrop, view]), axis=0)
        span = np.maximum(span, span.max() / 4 or 1)  # A row of nodes needs room for its arcs.
        border = 2 * RADIUS + 9 * (not self.inside) * np.array([letters, letters if self.turned else 3])
        unit = min(np.maximum(room - border * (not len(view)), room / 2) / span)
        gaps = KDTree(xy(nodes)).query(xy(nodes), [2])[0].clip(max=sum(span))  # to the nearest neighbour
        gap = np.median(gaps)
        if not ax:
            unit = min(unit, max(SPACING / gap, 280 / span.max()))
        nearest = max(gaps.min(), gap / 3) * unit
        self.radius = min(RADIUS, room.mean() / 16, nearest / (3 if self.inside or self.turned else 4.5))
        self.size = min(11, 2.9 * self.radius / letters) if self.inside else min(9, nearest / 4)
        self.unit, self.area, self.marks, self.backdrop = unit, np.prod(span * unit), marks, backdrop
        self.spots = {name: spot * unit for name, spot in spots.items()}
        self.outward = dict(zip(spots, np.exp(1j * np.angle(nodes - nodes.mean()))))

    def is_sparse(self) -> bool:
        """Whether the links would seldom cross, as judged by their length for each unit of area."""
        may_cross = 1 - 3 / max(len(self.spots), 3)  # Links that share a node do not.
        length = sum(abs(self.spots[a] - self.spots[b]) - 2 * self.radius for (a, b), *_ in self.marks)
        return CLEAR_RUN * may_cross * length <= self.area

    def arrange(self) -> None:
        """Place the `curves`, each a link's line and then its head's tip, and the `names` and `lags`."""
        self.curves: dict[Mark, np.ndarray] = {}
        for mark in 2 * self.marks[::-1]:  # The strongest go first, and later make way.
            self.curves[mark] = self._route(mark)
        # What a label must not cover: nodes, heads, and then the labels before it.
        solid = [*np.add.outer([*self.spots.values()], (self.radius - 5) * SIDES).flat]
        solid += [curve[-2:].mean() for curve in self.curves.values()]
        self.names = self.spots.copy()
        # Level names take the largest type that keeps them apart.
        for size in [self.size] if self.inside or self.turned else range(10, 4, -1):
            self.size, self.taken = size, solid.copy()
            if self.inside or max(map(self._place_name, self.spots)) < COVERS:
                break
        self.lags: dict[complex, str] = {}
        for mark, curve in self.curves.items():
            if text := mark.lag_text(LAG_LETTERS):
                boxes = np.add.outer(np.add.outer(ASIDE, curve[:-1]).flat, _box([text], LAG_SIZE))
                box, cost = self._best(boxes, LAG_COSTS, mark)
                if cost < CROSSED:  # At a crossing, they could belong to either link.
                    self.lags[box.mean()] = text
                    self.taken.extend(box)

    def _route(self, mark: Mark) -> np.ndarray:
        """The straightest curve that clears other nodes, and whose ends clear those of other links."""
        source, target = mark.pair
        tail, head, radius = self.spots[source], self.spots[target], self.radius
        if source == target:  # A loop faces away from the centre.
            heading, liked = -1j * self.outward[source], 1.05
        else:  # A pair's two links each keep to the left.
            heading = np.sign(head - tail)
            liked = 0.3 * any(other.pair == (target, source) for other in self.marks)
        leaves, meets = heading * np.exp(1j * LEAVE), -heading * np.exp(-1j * MEET)
        start, tip = tail + (radius + 1) * leaves, head + (radius + 1) * meets
        # The line stops where the head begins, so that neither its width nor its dashes blunt the point.
        base = tip + min(6 + 5 * mark.strength, 3 + radius) * mark.oriented * meets
        reach = 2 * radius if source == target else abs(base - start) / (3 + 3 * np.hypot(LEAVE, MEET))
        curves = np.c_[np.c_[start, start + reach * leaves, base + reach * meets, base] @ BEZIER, tip]
        ends = [curve[ENDS] for other, curve in self.curves.items() if other != mark]
        nodes = [spot for name, spot in self.spots.items() if name not in mark.pair]
        if self.turned:  # No link goes round the outside, through a name.
            nodes += [spot + 2 * radius * np.sign(spot) for spot in nodes]
        cost = _crowding(curves[:, ENDS], ends, 7) + _crowding(curves, nodes, radius + 6)
        bending = (LEAVE - liked) ** 2 + (MEET - liked) ** 2 + (LEAVE - MEET) ** 2
        return curves[np.round(cost + 6 * bending, 6).argmin()]

    def _place_name(self, name: str) -> float:
        """Put it along a ring's radius, or else level and outward if there is room. Returns the cost."""
        outward, box = self.outward[name], _box(self.labels[name], self.size)
        corner, gap = box[-1], self.radius + 7
        if self.turned:
            gap += 2.3 * self.radius * any(mark.pair == (name, name) for mark in self.marks)
            offsets = outward * (gap + corner.real + box[None])
        else:
            offsets = np.add.outer(gap * SIDES + xy(SIDES.round()) @ [corner.real, 1j * corner.imag], box)
        boxes = self.spots[name] + offsets
        others = [spot for other, spot in self.spots.items() if other != name]
        strays = _crowding(boxes, others, gap + 8)  # It would seem to be another node's name.
        box, cost = self._best(boxes, 5 * strays + 20 * abs(np.sign(offsets.mean(axis=1)) - outward))
        self.names[name] = box.mean()
        self.taken.extend(box)
        return cost

    def _best(self, boxes: np.ndarray, cost: np.ndarray, own: Mark | None = None) -> tuple[Any, float]:
        """The box that best clears what is taken, and then the lines but its `own`; and its cost."""
        lines = [curve for mark, curve in self.curves.items() if mark != own]
        cost = cost + COVERS * _crowding(boxes, self.taken, CLEARANCE) + _crowding(boxes, lines, 8)
        return boxes[cost.round(6).argmin()], cost.min()


def xy(spots: Any) -> np.ndarray:
    """A row of x and y for each."""
    return np.array(spots, complex, order="C").reshape(-1, 1).view(float)


def _box(lines: Sequence[str], size: float) -> np.ndarray:
    """Points that fill a label's box, about its centre, a letter's width apart. The last is a corner."""
    grid = np.add.outer(np.arange(max(map(text_width, lines)) + 1), 1j * np.arange(2 * len(lines) + 1))
    return 0.6 * size * (grid - grid.mean()).ravel()


def _crowding(choices: np.ndarray, obstacles: Any, gap: float) -> np.ndarray:
    """For each row of points, the sum of squares of how much nearer than `gap` they are to an obstacle."""
    distances = KDTree(xy(obstacles)).query(xy(choices))[0].reshape(choices.shape)
    return np.sum((gap - distances).clip(0) ** 2, axis=1)
