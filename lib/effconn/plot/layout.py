"""Where the parts of a graph go, and whether they have room.

The nodes have their places already: in a ring, on a scalp or on a map. Links, names and lags then each take
the best of a few candidate places, in turn. Positions are complex numbers, and they and sizes are in points.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.bezier import BezierSegment

from effconn.plot.marks import Mark
from effconn.plot.names import shortened, text_width, wrapped
from effconn.plot.style import size_in_points

# These are conventions of legibility, as are the proportions in the code. None affects a result.
INSIDE_LETTERS = 3  # the longest name to write inside its node
RADIUS = 16  # of a node that has room
SPACING = 66  # between typical neighbours, which leaves room for a head and a lag
PAGE = np.array([760, 700])  # the most room that a new figure gives
CLEAR_RUN = 31  # the least area for each point of line, for the eye to follow a link among the others
SMALLEST_NAME = 6
LAG_SIZE, LAG_LETTERS = 8.5, 11  # the type, and the longest list of lags to write
SIDES = np.exp(1j * np.pi / 8 * np.arange(16))  # of a node, for its name
# The candidates for a link: the angles to its left at which it leaves its tail and meets its head.
TURNS = np.mgrid[-1.2:1.2:13j, -1.2:1.2:13j].reshape(2, -1).T
ALONG = np.linspace(0, 1, 41)  # where a curve is sampled, from its tail to its head
BEZIER = BezierSegment(np.eye(4))(ALONG).T  # the weights of a cubic curve's four control points, there

Box = tuple[complex, complex]  # its centre, and half its width and height


class Layout:
    """These `spots` of `names` and their links, on `ax` or else on a page, with the points of a `backdrop`.

    One unit of the spots is `unit` points. Each of the `curves` is a link's line, and then its head's tip.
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
        most = np.clip(room[0] // 12, 20, 36)
        short = dict(zip(names, shortened(names, int(most))))
        self.labels = {name: wrapped(short[name], most // 2) for name in spots}
        letters = max(map(text_width, ["ab", *"\n".join(self.labels.values()).splitlines()]))
        inside = letters <= INSIDE_LETTERS

        nodes = np.array([*spots.values()] or [0j])
        gaps = np.sort(abs(nodes - nodes[:, None]))[:, min(1, len(nodes) - 1)]  # to the nearest neighbour
        gap = np.median(gaps) or 1
        view = ax.viewLim.get_points() @ (1, 1j) if ax and ax.has_data() else []  # of a map that is there
        span = np.ptp(xy(np.r_[nodes, backdrop, view]), axis=1)
        span = np.maximum(span, span.max() / 4 or 1)  # A row of nodes needs room for its arcs.
        border = 0 if len(view) else 2 * RADIUS + (not inside) * np.array([9 * letters, 30])
        self.unit = min(np.maximum(room - border, room / 2) / span)
        if not ax:
            self.unit = min(self.unit, max(SPACING / gap, 280 / span.max()))
        self.area = span.prod() * self.unit**2
        self.centre = nodes.mean() * self.unit
        self.spots = {name: spot * self.unit for name, spot in spots.items()}
        nearest = max(gaps.min(), gap / 3) * self.unit
        self.radius = min(RADIUS, room.mean() / 16, nearest / (3 if inside else 4.5))

        self.marks, self.backdrop = marks, backdrop
        self.curves = np.full((len(marks), len(ALONG) + 1), np.inf, complex)
        for number in 2 * [*reversed(range(len(marks)))]:  # The strongest go first, and later make way.
            self.curves[number] = self._route(marks[number], np.delete(self.curves, number, axis=0))
        self.lengths = abs(np.diff(self.curves)).sum(axis=1).round()

        self.taken: list[Box] = [(spot, self.radius * (0.85 + 0.85j)) for spot in self.spots.values()]
        self.taken += [(head, 3 + 3j) for head in self.curves[:, -2:].mean(axis=1)]
        self.names, self.size = self.spots, min(11, 2.9 * self.radius / letters)
        if not inside:
            self._place_names()
        self.lags = self._place_lags()

    def is_legible(self) -> bool:
        """Whether the names can be read, and the links are sparse enough that they seldom cross."""
        may_cross = 1 - 3 / max(len(self.spots), 3)  # Links that share a node do not.
        return self.size >= SMALLEST_NAME and CLEAR_RUN * may_cross * self.lengths.sum() <= self.area

    def _route(self, mark: Mark, others: np.ndarray) -> np.ndarray:
        """The straightest curve that clears other nodes, and whose ends clear those of the `others`."""
        tail, head = ends = np.array([self.spots[name] for name in mark.pair])
        outward = _direction(head - tail or tail - self.centre) * np.exp(TURNS * (1j, -1j))
        reach = 2 * self.radius
        if head != tail:
            outward[:, 1] *= -1
            reach = (abs(head - tail) - 2.5 * self.radius) / (3 + 6 * abs(TURNS))
        rims = ends + (self.radius + 1) * outward
        head_length = min(6 + 5 * mark.strength, 3 + self.radius) * mark.oriented
        line = rims + (0, head_length) * outward
        controls = np.column_stack([line[:, 0], line + reach * outward, line[:, 1]])
        curves = np.column_stack([controls @ BEZIER, rims[:, 1]])
        crowding = (7 - abs(rims[..., None] - others[:, [0, -1]].ravel())).clip(0).sum(axis=(1, 2))
        nodes = [spot for spot in self.spots.values() if spot not in ends]
        grazing = (self.radius + 6 - abs(curves[..., None] - nodes).min(axis=1)).clip(0).sum(axis=1)
        # A pair's two links each keep to the left, and so does a loop, which is its own way back.
        has_twin = any(other.pair == mark.pair[::-1] for other in self.marks)
        bending = np.sum((TURNS - 0.4 * has_twin) ** 2 + 4 * has_twin * (TURNS < 0.1), axis=1)
        return curves[np.argmin((bending + np.ptp(TURNS, axis=1) ** 2 + 2 * crowding + 3 * grazing).round(9))]

    def _place_names(self) -> None:
        """Each name beside its node, outward if there is room, in the largest type that keeps them apart."""
        self.names, before = {}, self.taken
        for self.size in range(10, 4, -1):
            self.taken, merits = before.copy(), []
            for name, spot in self.spots.items():
                half = _half_box(self.labels[name], self.size)
                choices = spot + (self.radius + 6) * SIDES + _stretched(SIDES.round(), half)
                cost = 3 * abs(SIDES - _direction(spot - self.centre))
                self.names[name], merit = self._best(choices, cost, half, self.curves)
                self.taken.append((self.names[name], half))
                merits.append(merit)
            if min(merits) > -50:  # Only a box that covers something does worse.
                return

    def _place_lags(self) -> dict[complex, str]:
        """Each link's lags, on or else beside its curve. At a crossing they could belong to either link."""
        placed = {}
        for number in self.lengths.argsort(kind="stable"):  # short ones first
            if text := self.marks[number].lag_text(LAG_LETTERS):
                line, half = self.curves[number, :-1], _half_box(text, LAG_SIZE)
                aside = np.outer([0, 1, -1], _stretched(1j * _direction(np.gradient(line)), half))
                cost = 3 * abs(ALONG - 0.5) + 7 * (aside != 0)
                others = np.delete(self.curves, number, axis=0)
                spot, merit = self._best((line + aside).ravel(), cost.ravel(), half, others)
                if merit > -3:
                    placed[spot] = text
                    self.taken.append((spot, half))
        return placed

    def _best(
        self, choices: np.ndarray, cost: np.ndarray, half: complex, lines: np.ndarray
    ) -> tuple[Any, float]:
        """The choice for a label's box that covers nothing and best clears the `lines`, and its merit."""

        def clearance(centres: np.ndarray, halves: np.ndarray) -> np.ndarray:
            apart = abs(xy(choices[:, None] - centres)) - xy(halves + half).reshape(2, 1, -1)
            return apart.max(axis=0).min(axis=1, initial=8)

        crowding = np.interp(clearance(*np.transpose(self.taken)), [-10, 0, 4], [1000, 3, 0])
        merit = (clearance(lines.ravel(), np.zeros(1)) - crowding - cost).round(9)
        return choices[merit.argmax()], merit.max()


def xy(spot: Any) -> Any:
    return np.array([spot.real, spot.imag])


def _half_box(label: str, size: float) -> complex:
    lines = label.split("\n")
    return size * complex(0.3 * max(map(text_width, lines)) + 0.2, 0.6 * len(lines) + 0.08)


def _stretched(direction: np.ndarray, half: complex) -> np.ndarray:
    return direction.real * half.real + 1j * direction.imag * half.imag


def _direction(offset: Any) -> Any:
    return np.exp(1j * np.angle(offset))
