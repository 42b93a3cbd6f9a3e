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
LEVEL_NAMES = 8  # the most names round a ring to write level; more would stray towards their neighbours
RADIUS = 16  # of a node that has room
SPACING = 66  # between typical neighbours, which leaves room for a head and a lag
PAGE = np.array([760, 700])  # the most room that a new figure gives
CLEAR_RUN = 31  # the least area for each point of line, for the eye to follow a link among the others
END_GAPS = np.array([[4.5, 6], [6, 7]])  # on a node's rim, from a tail or a head to a tail or a head
LAG_SIZE, LAG_LETTERS = 8.5, 11  # the type, and the longest list of lags to write
SIDES = np.exp(1j * np.pi / 8 * np.arange(16))  # of a node, for its name
# The candidates for a link: the angles to its left at which it leaves its tail and meets its head.
TURNS = np.mgrid[-1.2:1.2:13j, -1.2:1.2:13j].reshape(2, -1).T
ALONG = np.linspace(0, 1, 41)  # where a curve is sampled, from its tail to its head
BEZIER = BezierSegment(np.eye(4))(ALONG).T  # the weights of a cubic curve's four control points, there

Box = tuple[complex, complex]  # its centre, and half its width and height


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
        most = np.clip(room[0] // 12, 20, 36)
        short = dict(zip(names, shortened(names, int(most))))
        self.labels = {name: wrapped(short[name], most // 2) for name in spots}
        letters = max(map(text_width, ["ab", *"\n".join(self.labels.values()).splitlines()]))
        self.inside = inside = letters <= INSIDE_LETTERS

        # The scale fills given axes. On a page, it only spaces the nodes out.
        nodes = np.array([*spots.values()] or [0j])
        gaps = np.sort(abs(nodes - nodes[:, None]))[:, min(1, len(nodes) - 1)]  # to the nearest neighbour
        gap = np.median(gaps) or 1
        self.turned = not inside and len(nodes) > LEVEL_NAMES and np.allclose(abs(nodes), 1)
        view = ax.viewLim.get_points() @ (1, 1j) if ax and ax.has_data() else []  # of a map that is there
        span = np.ptp(xy(np.r_[nodes, backdrop, view]), axis=1)
        span = np.maximum(span, span.max() / 4 or 1)  # A row of nodes needs room for its arcs.
        border = (
            0
            if len(view)
            else 2 * RADIUS + (not inside) * np.array([9 * letters, 9 * letters if self.turned else 30])
        )
        self.unit = min(np.maximum(room - border, room / 2) / span)
        if not ax:
            self.unit = min(self.unit, max(SPACING / gap, 280 / span.max()))
        self.area = span.prod() * self.unit**2
        self.centre = nodes.mean() * self.unit
        self.spots = {name: spot * self.unit for name, spot in spots.items()}
        nearest = max(gaps.min(), gap / 3) * self.unit
        self.radius = min(RADIUS, room.mean() / 16, nearest / (3 if inside or self.turned else 4.5))
        self.size = min(11, 2.9 * self.radius / letters) if inside else min(9, nearest / 4)
        self.marks, self.backdrop = marks, backdrop
        self.ends = np.reshape([self.spots[name] for mark in marks for name in mark.pair], (-1, 2))
        self.lengths = abs(self.ends @ (1, -1)).round()

    def is_sparse(self) -> bool:
        """Whether the links would seldom cross, as judged by their length for each unit of area."""
        may_cross = 1 - 3 / max(len(self.spots), 3)  # Links that share a node do not.
        return CLEAR_RUN * may_cross * np.sum(self.lengths - 2 * self.radius) <= self.area

    def arrange(self) -> None:
        """Place the `curves`, each a link's line and then its head's tip, and the `names` and `lags`."""
        self.curves = np.full((len(self.marks), len(ALONG) + 1), np.inf, complex)
        for number in 2 * [*reversed(range(len(self.marks)))]:  # The strongest go first, and later make way.
            self.curves[number] = self._route(number)
        # What a label must not cover: nodes, heads, and then the labels before it.
        self.taken: list[Box] = [(spot, self.radius * (0.85 + 0.85j)) for spot in self.spots.values()]
        self.taken += [(head, 3 + 3j) for head in self.curves[:, -2:].mean(axis=1)]
        self.names = self.spots if self.inside else self._turn_names() if self.turned else self._place_names()
        self.lags = self._place_lags()

    def _route(self, number: int) -> np.ndarray:
        """The straightest curve that clears other nodes, and whose ends clear those of other links."""
        mark, others = self.marks[number], np.delete(self.curves, number, axis=0)
        tail, head = ends = self.ends[number]
        outward = _direction(head - tail or tail - self.centre) * np.exp(TURNS * (1j, -1j))
        reach = 2 * self.radius  # of the control points. Both ends of a loop face away from the centre.
        if head != tail:
            outward[:, 1] *= -1
            reach = (abs(head - tail) - 2.5 * self.radius) / (3 + 6 * abs(TURNS))
        rims = ends + (self.radius + 1) * outward
        # The line stops where the head begins, so that neither its width nor its dashes blunt the point.
        head_length = min(6 + 5 * mark.strength, 3 + self.radius) * mark.oriented
        line = rims + (0, head_length) * outward
        controls = np.column_stack([line[:, 0], line + reach * outward, line[:, 1]])
        curves = np.column_stack([controls @ BEZIER, rims[:, 1]])
        apart = abs(rims[:, None, :, None] - others[:, None, [0, -1]])
        crowding = np.sum((END_GAPS - apart).clip(0) ** 2, axis=(1, 2, 3))
        nodes = [spot for spot in self.spots.values() if spot not in ends]
        grazing = np.sum((self.radius + 6 - abs(curves[..., None] - nodes).min(axis=1)).clip(0) ** 2, axis=1)
        # A pair's two links each keep to the left, and so does a loop, which is its own way back.
        has_twin = any(other.pair == mark.pair[::-1] for other in self.marks)
        bending = np.sum((TURNS - 0.4 * has_twin) ** 2 + 4 * has_twin * (TURNS < 0.1), axis=1)
        return curves[np.argmin((bending + np.ptp(TURNS, axis=1) ** 2 + crowding + grazing).round(9))]

    def _turn_names(self) -> dict[str, complex]:
        """Each name along the ring's radius, beyond its node and any loop."""
        places = {}
        for name, spot in self.spots.items():
            half, outward = _half_box(self.labels[name], self.size), _direction(spot)
            is_looped = any(mark.pair == (name, name) for mark in self.marks)
            places[name] = spot + outward * (self.radius * (1.2 + 2.3 * is_looped) + half.real)
            self.taken += [(places[name] + outward * half.real * k, 5 + 5j) for k in (-1, -0.5, 0, 1)]
        return places

    def _place_names(self) -> dict[str, complex]:
        """Each name beside its node, outward if there is room, in the largest type that keeps them apart."""
        places, before = {}, self.taken
        for self.size in range(10, 4, -1):
            self.taken, merits = before.copy(), []
            for name, spot in self.spots.items():
                half = _half_box(self.labels[name], self.size)
                choices = spot + (self.radius + 6) * SIDES + _stretched(SIDES.round(), half)
                strays = abs(choices[:, None] - [*self.spots.values()]).min(axis=1) < abs(choices - spot)
                cost = 3 * abs(SIDES - _direction(spot - self.centre)) + 15 * strays
                places[name], merit = self._best(choices, cost, half, self.curves)
                self.taken.append((places[name], half))
                merits.append(merit)
            if min(merits) > -50:  # Only a box that covers something does worse.
                break
        return places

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
    """How far to move a box this way, for its edge to be where its centre was."""
    return direction.real * half.real + 1j * direction.imag * half.imag


def _direction(offset: Any) -> Any:
    return np.exp(1j * np.angle(offset))
