"""A graph whose nodes have places of their own, as on a scalp or a map. It is in those coordinates."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from effconn._util.wording import listed
from effconn.plot.layout import (
    ALONG,
    CLEAR_RUN,
    END_SPACING,
    SMALLEST_NAME,
    GraphLayout,
    clearance,
    length_of,
)
from effconn.plot.marks import Mark
from effconn.plot.names import text_width
from effconn.plot.style import size_in_points

# These are conventions of legibility. None affects a result.
BENDS = np.array([0, 0.12, -0.12, 0.25, -0.25, 0.4, -0.4, 0.6, -0.6])  # of a link's length, to its left
SIDES = np.array([1j, -1j, 1, -1, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])  # of a node, for its name
NODE_INSIDE, NODE_BESIDE = 13, 5  # points: the largest radius of a node with its name in it, and beside it
AROUND = 12, 85  # points of a new figure's width and height that its edges and its legend take
SPACING = 64  # points between typical neighbours, which leaves room for a head and a lag


def spots_of(positions: Any, names: Sequence[str]) -> dict[str, complex]:
    """Each node's x + iy, from a mapping of names, a table with a row for each, or a (node, 2) array."""
    if isinstance(positions, pd.DataFrame):
        positions = dict(zip(positions.index, positions.to_numpy()))
    elif not isinstance(positions, Mapping) and np.shape(positions) == (len(names), 2):
        positions = dict(zip(names, positions))
    if not isinstance(positions, Mapping):
        raise ValueError(
            f"positions must be {{name: (x, y)}}, or have a row of x and y for each of {len(names)} nodes."
        )
    given, spots = {str(name): place for name, place in positions.items()}, dict[complex, str]()
    if absent := [name for name in names if name not in given]:
        raise ValueError(f"positions lacks {listed(absent)}. Give an (x, y) for every node.")
    for name in names:
        place = np.array(given[name], object)
        if place.shape != (2,) or not np.isfinite(place := pd.to_numeric(place, errors="coerce")).all():
            raise ValueError(f"The position of {name} must be two numbers, (x, y), not {given[name]!r}.")
        if (other := spots.setdefault(complex(*place), name)) != name:
            raise ValueError(f"{other} and {name} have the same position. Move them apart.")
    return {name: spot for spot, name in spots.items()}


class PlacedLayout(GraphLayout):
    """Nodes at these `spots`, on a new figure or over what `ax` shows. A scalp is the unit circle."""

    def __init__(
        self, spots: dict[str, complex], marks: Sequence[Mark], ax: Axes | None, on_scalp: bool
    ) -> None:
        self.spots, self.marks, self.on_scalp, self.turned = spots, marks, on_scalp, False
        self.size, self.squeeze, nodes = 10 if len(spots) <= 12 else 8.5, 1, np.array([*spots.values()])
        margins = self._name(list(spots), 24, 14)
        self.inside = not margins.any()
        points = [[spot.real, spot.imag] for spot in nodes] + [[-1, -1], [1, 1.1]] * on_scalp
        if ax is not None and ax.has_data():
            points += ax.viewLim.get_points().tolist()
        low, high = np.min(points, axis=0), np.max(points, axis=0)
        gaps = np.sort(abs(nodes - nodes[:, None]))[:, min(1, len(nodes) - 1)]  # to the nearest neighbour
        span = np.maximum(high - low, (high - low).max() / 4 or 1)  # A row of nodes needs room for its arcs.
        border = margins + 2 * NODE_INSIDE
        longest = np.clip(SPACING * span.max() / (np.median(gaps) or 1), 300, 620)
        self.inches = (longest * span / span.max() + 2 * border + AROUND) / 72
        room = 72 * self.inches - AROUND if ax is None else size_in_points(ax)
        self.unit = min(np.maximum(room - 2 * border, room / 2) / span)
        self.corners = (low + high) / 2 + np.outer([-1, 1], span / 2 + border / self.unit)
        largest = (NODE_INSIDE if self.inside else NODE_BESIDE) / self.unit
        self.radius = np.clip(0.33 * gaps.min(), largest / 2, largest)
        self.thin = np.clip(np.median(gaps) * self.unit / (2 * SPACING), 0.55, 1)
        if self.inside:
            self.size = min(11, 2.9 * self.radius * self.unit / max([2, *map(text_width, self.labels)]))
        self.curves = [self._curve(mark, nodes) for mark in marks]
        self._boxes = {} if self.inside else self._names_beside(nodes)
        self.lags = self._lags()

    def legible(self) -> bool:
        """Whether the links seldom cross, and the names can be read."""
        tail, head = np.array([curve[[0, -1]] for curve in self.curves]).reshape(-1, 2).T
        sides = [np.imag((end[:, None] - tail) * np.conj(head - tail)) for end in (tail, head)]
        straddles = sides[0] * sides[1] < 0
        run = self.unit * sum(map(length_of, self.curves))
        return self.size >= SMALLEST_NAME and run >= CLEAR_RUN * np.sum(straddles & straddles.T)

    def name_place(self, name: str) -> tuple[complex, dict[str, Any]]:
        return self._boxes[name][0] / self.unit, {"ha": "center", "va": "center"}

    def _name_boxes(self) -> list[tuple[complex, complex]]:
        return list(self._boxes.values())

    def _is_within(self, choices: np.ndarray, box: complex, mark: Mark) -> Any:
        return True

    def _curve(self, mark: Mark, nodes: np.ndarray) -> np.ndarray:
        """From rim to rim, with the least bend that clears the other nodes and the pair's other links."""
        tail, head, rim = self.spots[mark.source], self.spots[mark.target], self.radius + 1 / self.unit
        if tail == head:
            loop = tail + 1j * (rim + 4 / self.unit - 7 / self.unit * np.exp(2j * np.pi * ALONG))
            return loop[abs(loop - tail) > rim]
        has_twin = sum({*other[:2]} == {*mark[:2]} for other in self.marks) > 1 and not mark.same_time
        bends = BENDS[BENDS > 0] if has_twin else BENDS

        def arc(bend: Any, along: np.ndarray) -> np.ndarray:
            return tail + (head - tail) * (along + 2j * bend * along * (1 - along))

        others = np.append(nodes[(nodes != tail) & (nodes != head)], np.inf)
        gaps = abs(arc(bends[:, None], ALONG)[..., None] - others).min(axis=(1, 2))
        bend = bends[gaps.clip(max=rim + END_SPACING / self.unit).argmax()]
        start = min(rim / abs(head - tail) / abs(1 + 2j * bend), 0.45)
        return arc(bend, start + (1 - 2 * start) * ALONG)

    def _names_beside(self, nodes: np.ndarray) -> dict[str, tuple[complex, complex]]:
        """Each name's centre and half size in points, on the side of its node where it covers least."""
        lines, boxes = np.concatenate([*self.curves, nodes]) * self.unit, dict[str, tuple[complex, complex]]()
        rim = self.radius * self.unit + 1
        taken = [(node * self.unit, rim * (1 + 1j)) for node in nodes]
        for (name, spot), label in zip(self.spots.items(), self.labels):
            rows = label.split("\n")
            half = self.size * complex(0.3 * max(map(text_width, rows)), 0.6 * len(rows))
            choices = (
                spot * self.unit
                + SIDES / abs(SIDES) * (rim + 2)
                + SIDES.real * half.real
                + 1j * SIDES.imag * half.imag
            )
            centres, halves = np.array([*taken, *boxes.values()]).T
            covered = np.sum(clearance(choices[:, None] - centres, half + halves) == 0, axis=1) * len(lines)
            covered += np.sum(clearance(choices[:, None] - lines, half) < 2, axis=1)
            boxes[name] = choices[covered.argmin()], half
        return boxes
