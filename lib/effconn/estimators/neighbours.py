"""Counting neighbours in the maximum norm, for many sources at once.

Candidates and surrogates share the target X and the conditions Z. So each point's neighbours in Z are
found once, from the leaves of a k-d tree, and then serve every source Y, sixteen sources at a time.
Coordinates are integers, which makes "nearer than" exact.
"""

from typing import Any

import numpy as np

from effconn.compiled import kernel
from effconn.estimators.lanes import (
    LANES,
    add,
    apart,
    below,
    both,
    climb,
    ladder_of,
    larger,
    largest,
    load,
    repeat,
    store,
)

EDGE = 2**28  # no coordinate is further from 0
FAR = 2 * EDGE + 1  # so no two points are this far apart,
GAP = 4 * EDGE  # and a missing value is at least that far from all of them
LEAF = 2 * LANES
SHELLS = 32


def tree_order(points: np.ndarray) -> np.ndarray:
    """An order of (axis, point) coordinates in which each run of LEAF points is a leaf of a k-d tree."""
    order, pending = np.arange(points.shape[1]), [(0, points.shape[1])]
    while pending and len(points):
        start, end = pending.pop()
        if end - start > LEAF:
            part, half = points[:, order[start:end]], -((start - end) // (2 * LEAF)) * LEAF
            order[start:end] = order[start:end][np.argpartition(part[np.ptp(part, axis=1).argmax()], half)]
            pending += [(start, start + half), (start + half, end)]
    return order


@kernel
def lay_out(flat: np.ndarray, offsets: np.ndarray, places: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Sources as (block, point, member, lane), each rotated by its shift along the rows where it is whole.

    `places` is (2, point): each row's place in `flat`, and its position in tree order.
    """
    count, size = offsets.shape
    blocks = -(-count // LANES)
    room = np.zeros((blocks * places.shape[1] * size + 1) * LANES, np.int32)
    skip = LANES - np.int64(room.ctypes.data) // 4 % LANES  # so that no load straddles two cache lines
    sources = room[skip : len(room) - LANES + skip].reshape(blocks, places.shape[1], size, LANES)
    whole = np.empty(places.shape[1], np.int64)
    for source in range(count):
        out, rows = sources[source // LANES, :, :, source % LANES], 0
        for row in range(len(whole)):
            most = 0
            for member in range(size):
                most = max(most, flat[offsets[source, member] + places[0, row]])
            if most == GAP:
                out[places[1, row], 0] = GAP
            whole[rows] = row
            rows += most != GAP
        shift = int(shifts[source] * rows + 0.5)
        for member in range(size):
            for n in range(rows):
                moved = whole[n + shift - rows * (n + shift >= rows)]
                out[places[1, whole[n]], member] = flat[offsets[source, member] + places[0, moved]]
    return sources


@kernel
def scan(
    points: np.ndarray,
    boxes: np.ndarray,
    times: np.ndarray,
    theiler: int,
    sources: np.ndarray,
    rungs: tuple[int, ...],
    fixed: int,
    table: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each source and point, the radius, and table[n] of each count n of other points within it.

    `points` is X, then Z, in tree order and padded to whole leaves; `boxes` is (low or high, axis of Z, leaf).
    The radius is `fixed`, or if that is 0 the distance in (X, Y, Z) to neighbour number len(rungs).
    Returns the radii, and (table[n_xyz] - table[n_xz], table[n_z] - table[n_yz]), by (block, point, lane).
    A point that is a gap, or has too few neighbours, gets a radius of 0.
    """
    blocks, count = sources.shape[:2]
    radii = np.empty((blocks, count, LANES), np.int32)
    terms = np.empty((2, blocks, count, LANES), np.float32)
    found = np.empty((3, points.shape[1] + 1), np.int32)  # point, distance in Z, distance in (X, Z)
    in_z, in_xz = np.empty((2, count), np.int32), np.empty((2, count), np.int32)
    ends_z, ends_xz = np.empty(SHELLS + 2, np.int64), np.empty(SHELLS + 2, np.int64)
    scratch, counts = np.empty(boxes.shape[2] + 2 * LEAF, np.int32), np.empty((4, LANES), np.int32)
    usual = EDGE / 64
    for i in range(count):
        reach, needed, block, stale, shift = fixed or min(int(1.25 * usual) + 1, FAR), 0, 0, True, 0
        while block < blocks:
            if stale:
                near, shift = _gather(points, boxes, times, theiler, i, reach, found, scratch), 0
                while reach >> shift >= SHELLS:
                    shift += 1
                _sort_into_shells(found[0], found[1], near, shift, in_z, ends_z)
                _sort_into_shells(found[0], found[2], near, shift, in_xz, ends_xz)
            y, start = sources[block], (block * count + i) * LANES
            for lane in range(LANES):
                radii[block, i, lane] = (fixed or FAR) * (y[i, 0, lane] != GAP)
            radius = load(radii, start)
            if not fixed:
                radius = _kth_distance(y, i, in_xz, ends_xz, reach, shift, ladder_of(rungs, radius))
            widest = largest(radius)
            stale = widest > reach
            if stale:  # A nearer neighbour may lie beyond those gathered.
                reach = min(widest, 2 * reach)
                continue
            _tally(y, i, in_z, ends_z[widest >> shift], radius, counts[:2])
            _tally(y, i, in_xz, ends_xz[widest >> shift], radius, counts[2:])
            store(radii, start, radius)
            for lane in range(LANES):
                terms[0, block, i, lane] = table[counts[3, lane]] - table[counts[2, lane]]
                terms[1, block, i, lane] = table[counts[0, lane]] - table[counts[1, lane]]
                radii[block, i, lane] *= radii[block, i, lane] < FAR or fixed > 0
            needed, block = max(needed, widest), block + 1
        usual += 0.25 * (needed - usual)
    return radii, terms


@kernel
def _gather(
    points: Any, boxes: Any, times: Any, theiler: int, i: int, reach: int, found: Any, scratch: Any
) -> int:
    """List in `found` the points within `reach` of point i in Z, but outside its Theiler window."""
    width, leaves, near = points.shape[1], boxes.shape[2], 0
    for first in range(0, leaves, LANES):
        outside = repeat(0)
        for axis in range(boxes.shape[1]):
            here, low = repeat(points[1 + axis, i]), load(boxes[0], axis * leaves + first)
            high = load(boxes[1], axis * leaves + first)
            outside = larger(outside, larger(apart(larger(low, here), here), apart(larger(high, here), high)))
        store(scratch, 2 * LEAF + first, outside)
    for leaf in range(width // LEAF):
        if scratch[2 * LEAF + leaf] >= reach:
            continue
        for part in range(0, LEAF, LANES):
            first, distance = leaf * LEAF + part, repeat(0)
            for axis in range(1, len(points)):
                distance = larger(
                    distance, apart(load(points, axis * width + first), repeat(points[axis, i]))
                )
            store(scratch, part, distance)
            store(scratch, LEAF + part, larger(distance, apart(load(points, first), repeat(points[0, i]))))
        for n in range(min(LEAF, len(times) - leaf * LEAF)):
            j, slot = np.uint64(leaf * LEAF + n), np.uint64(near)
            found[0, slot], found[1, slot], found[2, slot] = j, scratch[n], scratch[LEAF + n]
            near += (scratch[n] < reach) & (abs(times[j] - times[i]) > theiler)
    return near


@kernel
def _sort_into_shells(which: Any, distance: Any, near: int, shift: int, out: Any, ends: Any) -> None:
    """Put the points, and their distances, in order of shell, distance >> shift. Shell s ends at `ends[s]`."""
    ends[:] = 0
    for n in range(near):
        ends[np.uint64(min(distance[n] >> shift, SHELLS) + 1)] += 1
    for shell in range(SHELLS):
        ends[shell + 1] += ends[shell]
    for n in range(near):
        shell = np.uint64(min(distance[n] >> shift, SHELLS))
        slot = np.uint64(ends[shell])
        out[0, slot], out[1, slot] = which[n], distance[n]
        ends[shell] += 1


@kernel
def _source_distance(y: Any, size: int, i: int, j: int) -> Any:
    """Between the points that start at i and j in `y`. Singles and pairs skip the loop, which is slow."""
    distance = apart(load(y, i), load(y, j))
    if size == 2:
        return larger(distance, apart(load(y, i + LANES), load(y, j + LANES)))
    for member in range(LANES, size * LANES, LANES):
        distance = larger(distance, apart(load(y, i + member), load(y, j + member)))
    return distance


@kernel
def _kth_distance(y: Any, i: int, near: Any, ends: Any, reach: int, shift: int, ladder: Any) -> Any:
    """Walk outwards in (X, Z) until no further point could be among any lane's nearest."""
    size, done = y.shape[1], 0
    while True:
        end = min(ends[min(largest(ladder[-1]), reach) >> shift], done + 32)
        if end <= done:
            return ladder[-1]
        which, shared = near[0, done:end], near[1, done:end]
        if size == 1:
            for n in range(end - done):
                own = _source_distance(y, 1, i * LANES, which[n] * LANES)
                ladder = climb(ladder, larger(own, repeat(shared[n])))
        else:
            for n in range(end - done):
                own = _source_distance(y, size, i * size * LANES, which[n] * size * LANES)
                ladder = climb(ladder, larger(own, repeat(shared[n])))
        done = end


@kernel
def _tally(y: Any, i: int, near: Any, end: int, radius: Any, counts: Any) -> None:
    """Count the listed points within each lane's radius: without Y into `counts[0]`, and with it `counts[1]`."""
    size = y.shape[1]
    without = with_source = repeat(0)
    if size == 1:
        for n in range(end):
            own = _source_distance(y, 1, i * LANES, near[0, n] * LANES)
            inside = below(repeat(near[1, n]), radius)
            without = add(without, both(inside, below(own, repeat(FAR))))
            with_source = add(with_source, both(inside, below(own, radius)))
    else:
        for n in range(end):
            own = _source_distance(y, size, i * size * LANES, near[0, n] * size * LANES)
            inside = below(repeat(near[1, n]), radius)
            without = add(without, both(inside, below(own, repeat(FAR))))
            with_source = add(with_source, both(inside, below(own, radius)))
    store(counts, 0, without)
    store(counts, LANES, with_source)
