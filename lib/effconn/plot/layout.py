"""Where the parts of a graph go, and whether they have room.

Nodes run clockwise round the unit circle, in the recording's order, so that figures of one system compare.
Positions are complex numbers.
"""

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np

from effconn.plot.marks import Mark, lag_text, line_width
from effconn.plot.names import shortened, text_width, wrapped

# These are conventions of legibility, as are the proportions in the code. None affects a result.
INSIDE_LETTERS = 3  # the longest name to write inside its node
LEVEL_NAMES = 8  # the most names to write level, and not along the radius
CLEAR_RUN = 36  # points between a link's crossings, on average, for the eye to follow it
FAN = np.radians(200)  # of a node's rim, facing inward; the rest is for its loop and its name
END_SPACING = 4  # points between neighbouring ends
SMALLEST_NAME = 6  # points
LAG_SIZE, LAG_LETTERS = 8.5, 11  # points of type, and the longest list of lags to write
ALONG = np.linspace(0, 1, 81)  # where a curve is sampled, from its tail to its head
# The weights of a cubic Bézier curve's four control points, there.
BEZIER = np.array([comb(3, k) * (1 - ALONG) ** (3 - k) * ALONG**k for k in range(4)])


def head_size(width: float) -> tuple[float, float]:
    """The length and the half width of the arrowhead on a line of this width."""
    return 5 + 1.8 * width, 2.1 + 0.76 * width


class GraphLayout:
    """The `shown` ones of `names`, and their links, in `room` points or else in a figure of `inches`."""

    on_scalp = False

    def __init__(
        self, names: Sequence[str], shown: Sequence[str], marks: Sequence[Mark], room: np.ndarray | None
    ) -> None:
        count, self.marks = max(len(shown), 1), marks
        start = np.pi if count == 2 else np.pi / 2
        self.spots = dict(zip(shown, np.exp(1j * (start - 2 * np.pi * np.arange(count) / count))))
        self.turned = count > LEVEL_NAMES
        self.size = 10 if count <= 12 else 8.5
        margins = self._name(names, 34 if self.turned else 50, 20)
        self.inches = 3.3 + 0.14 * min(count, 60) + margins / 36 + (0.8, 0.7) if shown else np.array([4, 1])
        room = 72 * self.inches - (10, 65) if room is None else room  # less the legend
        if any(margins > room / 4):  # The circle keeps half of the room.
            margins = self._name(names, 24, 14)
            shrink = max(1, *(4 * margins / room))
            self.size, margins = self.size / shrink, margins / shrink
        self.inside = not margins.any()

        self.looped = {mark.source for mark in marks if mark.source == mark.target}
        self.loop, widest = min(0.13, 1.6 / count), min(0.17, 1.8 / count)
        self.radius = widest if self.inside else min(0.07, 1 / count)
        across = min(room - 2 * margins) / 2
        # Nodes grow until the ends of their links fit on the rim. Beyond that, the links get thinner.
        self.thin = min(1, across / self.reach / 110)
        rim = max((self._places(name)[1].sum() for name in shown), default=0) / FAN
        self.radius = np.clip(rim * self.reach / across, self.radius, widest)
        self.unit = across / self.reach  # points in the circle's radius
        self.squeeze = max(1, rim / (self.radius * self.unit))
        self.thin /= self.squeeze
        limits = self.reach + 0.1 + margins / self.unit
        self.unit, self.corners = min(room / 2 / limits), np.array([-limits, limits])
        if self.inside:
            self.size = min(11, 2.9 * self.radius * self.unit / max([2, *map(text_width, self.labels)]))
        elif self.turned:
            lines = 1 + max(label.count("\n") for label in self.labels)
            self.size = min(self.size, 2 * np.pi * self.unit / count / (1.3 * lines))
        self.curves = self._curves()
        self.lags = self._lags()

    @property
    def reach(self) -> float:
        return 1 + self.radius + 1.8 * self.loop * bool(self.looped)

    @property
    def dropped(self) -> int:
        """How many links have lags, and no room for them."""
        return sum(bool(mark.lags) for mark in self.marks) - len(self.lags)

    def legible(self) -> bool:
        """Whether links can be followed, with all their lags and half-size heads, and names can be read."""
        order = {name: place for place, name in enumerate(self.spots)}
        low, high = np.sort([[order[name] for name in mark[:2]] for mark in self.marks]).reshape(-1, 2).T
        crossed = (low[:, None] < low) & (low < high[:, None]) & (high[:, None] < high)
        roomy = not self.dropped and self.squeeze <= 2 and self.size >= SMALLEST_NAME
        return roomy and self.unit * sum(map(length_of, self.curves)) >= CLEAR_RUN * 2 * crossed.sum()

    def pen(self, mark: Mark) -> tuple[float, float, float]:
        """The width of a link's line, and the length and half width of its head, in points."""
        width = line_width(mark.strength) * self.thin
        length, half = head_size(width * self.squeeze)
        return width, length / self.squeeze, half / self.squeeze

    def name_place(self, name: str) -> tuple[complex, dict[str, Any]]:
        """Where a name that is outside its node is anchored, and how. It is never upside down."""
        spot = self.spots[name]
        across, up = (int(np.sign(round(part, 1))) + 1 for part in (spot.real, spot.imag))
        place: dict[str, Any] = {
            "ha": ("right", "center", "left")[across],
            "va": ("top", "center", "bottom")[up],
        }
        if self.turned:
            left = spot.real < -1e-9
            place = {"ha": "right" if left else "left", "va": "center", "rotation_mode": "anchor"}
            place["rotation"] = np.angle(spot, deg=True) + 180 * left
        return spot * self.name_radius(name), place

    def name_radius(self, name: str) -> float:
        """How far from the centre a name starts, if it is outside its node."""
        if name in self.looped:
            return self.reach + 0.06 + LAG_SIZE / 2 / self.unit  # Lags sit astride a loop.
        return 1 + self.radius + 0.06

    def _name(self, names: Sequence[str], most: int, wrap: int) -> np.ndarray:
        """Set the names as drawn, and return the points that they need beside and above the circle."""
        short = dict(zip(names, shortened(names, most)))
        self.labels = [wrapped(short[name], wrap) for name in self.spots]
        length = max((text_width(line) for label in self.labels for line in label.split("\n")), default=0)
        lines = 1 + max((label.count("\n") for label in self.labels), default=0)
        margins = self.size * np.array([0.6 * length, 0.6 * length if self.turned else 1.3 * lines])
        return margins * (length > INSIDE_LETTERS)

    def _places(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The ends at a node, as rows of (link, 0 for a tail or 1 for a head), and the points each needs."""
        ends, needs = [], []
        for number, mark in enumerate(self.marks):
            if name in mark[:2] and mark.source != mark.target:
                width, is_head = line_width(mark.strength) * self.thin, name == mark.target
                ends.append((number, int(is_head)))
                needs.append(END_SPACING + (2 * head_size(width)[1] if is_head and mark.oriented else width))
        return np.array(ends, int).reshape(-1, 2), np.array(needs)

    def _curves(self) -> list[np.ndarray]:
        """Each link from rim to rim, with every end in a place of its own."""
        pairs = {mark[:2] for mark in self.marks if not mark.same_time}
        simultaneous = {frozenset(mark[:2]) for mark in self.marks if mark.same_time}
        nodes = np.array([[self.spots[name] for name in mark[:2]] for mark in self.marks]).reshape(-1, 2)
        tail, head = nodes.T
        # A link bends clear of the nodes between its ends, and aside from the pair's other links.
        aside = [
            not m.same_time and (m[1::-1] in pairs or frozenset(m[:2]) in simultaneous) for m in self.marks
        ]
        bend = (tail + head) / 2 * (1 - (len(self.spots) > 6) * np.minimum(0.5, abs(head - tail) / 2))
        bend = bend + 0.17j * np.array(aside) * (head - tail) / abs(head - tail).clip(min=1.2)
        aims = bend[:, None] - nodes
        turns = np.zeros(nodes.shape)
        for name, spot in self.spots.items():
            ends, needs = self._places(name)
            wanted = np.angle(-aims[*ends.T] / spot)
            angles = needs / max(self.radius * self.unit, needs.sum() / FAN)
            turns[*ends.T] = _spread(wanted, angles) - wanted
        rim = self.radius + 0.01
        ports = nodes + rim * np.exp(1j * (np.angle(aims) + turns))
        # A turned end pulls for a shorter way, so that it leaves the rim squarely and swings no wider.
        pulls = ports + (ports - nodes) / rim * (2 / 3) * abs(abs(aims) - rim) / (1 + 2 * abs(turns))
        spots = np.array([*self.spots.values()])
        third = (spots != tail[:, None]) & (spots != head[:, None])
        for _ in range(10):  # A link that grazes a third node would seem to end there, so it bends inward.
            curves = np.column_stack([ports[:, 0], pulls, ports[:, 1]]) @ BEZIER
            grazes = third & (abs(curves[..., None] - spots).min(axis=1) < rim + END_SPACING / self.unit)
            pulls[grazes.any(axis=1)] *= 0.95
        loop = 1 + self.radius + 0.7 * self.loop - self.loop * np.exp(2j * np.pi * ALONG)
        loop = loop[abs(loop - 1) > rim]
        return [a * loop if a == b else curve for a, b, curve in zip(tail, head, curves)]

    def _name_boxes(self) -> list[tuple[complex, complex]]:
        """The centres and half sizes of what lags must not cover: names that are level with a loop."""
        names = self.spots.keys() - self.looped if self.looped and not self.inside else ()
        return [
            (self.spots[name] * (self.name_radius(name) * self.unit + k * self.size), self.size * (1 + 1j))
            for name in names
            for k in (1, 3)
        ]

    def _is_within(self, choices: np.ndarray, box: complex, mark: Mark) -> Any:
        """Whether a box at each of these places is inside the ring of names."""
        corner = abs(choices.real) + 1j * abs(choices.imag) + box
        return self.inside | (abs(corner) < self.name_radius(mark.source) * self.unit)

    def _lags(self) -> list[tuple[complex, str]]:
        """Each link's lags, on or else beside its curve, where they cover no label, node, name or head."""
        curves = [curve * self.unit for curve in self.curves]
        # What is taken, as the centres and half sizes of boxes.
        centres, halves = [], []
        for curve, mark in zip(curves, self.marks):
            _, length, half = self.pen(mark)
            centres.append(curve[np.argmin(abs(abs(curve - curve[-1]) - 0.6 * length))])
            halves.append(half * (1 + 1j))
        for centre, size in self._name_boxes():
            centres.append(centre)
            halves.append(size)
        nodes, placed = np.array([*self.spots.values()]) * self.unit, []
        lengths = np.round([*map(length_of, curves)], 9)  # In a ring, many are equal but for rounding.
        for number in lengths.argsort(kind="stable"):  # Short ones have least choice.
            curve, mark = curves[number], self.marks[number]
            if not mark.lags:
                continue
            text = lag_text(mark.lags, LAG_LETTERS)
            box = LAG_SIZE * complex(0.3 * len(text) + 0.2, 0.68)
            part = slice(len(curve) // 8, -len(curve) // 8, 2)
            side = 1j * np.exp(1j * np.angle(np.gradient(curve)[part]))
            side *= abs(side.real) * box.real + abs(side.imag) * box.imag
            choices = np.concatenate([curve[part], curve[part] + side, curve[part] - side])
            off = abs(choices - np.tile(curve[part], 3))
            others = np.concatenate([*curves[:number], *curves[number + 1 :], [np.inf]])
            from_curves = abs(choices[:, None] - others).min(axis=1) - off
            from_taken = clearance(choices[:, None] - centres, box + np.array(halves)).min(axis=1)
            free = (from_taken > 0) & (from_curves > 3)  # At a crossing it could belong to either link.
            free &= clearance(choices[:, None] - nodes, box).min(axis=1) > self.radius * self.unit
            free &= self._is_within(choices, box, mark)
            if free.any():
                off_centre = abs(choices - curve[len(curve) // 2]) / self.unit
                merit = from_taken.clip(max=8) + from_curves.clip(max=abs(box) + 2) - off_centre - 2 * off
                centres.append(choices[free][np.argmax(merit[free])])
                halves.append(box)
                placed.append((centres[-1] / self.unit, text))
        return placed


def length_of(curve: np.ndarray) -> float:
    return abs(np.diff(curve)).sum()


def _spread(wanted: np.ndarray, needs: np.ndarray) -> np.ndarray:
    """Angles within the fan, in the order of those `wanted` and near them, each with the angle it `needs`."""
    order = np.argsort(wanted, kind="stable")
    packed = np.cumsum(needs[order]) - needs[order] / 2
    slack = wanted[order] - packed  # No two overlap if this never falls.
    slack = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return (packed + slack.clip(-FAN / 2, FAN / 2 - needs.sum()))[np.argsort(order)]


def clearance(offsets: np.ndarray, half: complex | np.ndarray) -> np.ndarray:
    """How far points are outside a box of this half size, from their offsets to its centre."""
    return np.hypot((abs(offsets.real) - half.real).clip(0), (abs(offsets.imag) - half.imag).clip(0))
