"""Counting neighbours in the maximum norm, for many sources at once.

Candidates and surrogates share the target X and the conditions Z. So each point's neighbours in Z are
found once, from the leaves of a k-d tree, and then serve every source Y, eight sources at a time.
Coordinates are integers, which makes "nearer than" exact. Indices in hot loops are unsigned, which spares
the check for a negative one.

The file opens with a type for eight 32-bit integers as one value, so that a loop keeps its state in vector
registers, whichever the processor has. It is here because numba's cache would not notice an edit elsewhere.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

from effconn._util.compiled import compiled

intrinsic: Any = extending.intrinsic  # Its hints would make callers pass the typing context.

LANES = 8  # With more, eight neighbours no longer fit in the registers of AVX2.
_VECTOR = ir.VectorType(ir.IntType(32), LANES)


class _Lanes(types.Type):
    """Numba's name for the vector."""


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_lanes = _Lanes("Lanes")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _pick(builder: Any, order: str, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed(order, a, b), a, b)


def _binary(build: Callable[..., Any], result: Any = _lanes) -> Any:
    return intrinsic(lambda _, a, b: (result(a, b), lambda _, builder, __, ab: build(builder, *ab)))


add = _binary(ir.IRBuilder.add)
both = _binary(ir.IRBuilder.and_)
scaled = _binary(ir.IRBuilder.mul)
larger = _binary(lambda builder, a, b: _pick(builder, ">", a, b))
apart = _binary(lambda builder, a, b: _pick(builder, ">", gap := builder.sub(a, b), builder.neg(gap)))
#: Whether a < b: as 1 or 0 in each lane, and as the bits of one byte.
below = _binary(lambda builder, a, b: builder.zext(builder.icmp_signed("<", a, b), _VECTOR))
bits_below = _binary(
    lambda builder, a, b: builder.bitcast(builder.icmp_signed("<", a, b), ir.IntType(LANES)), types.uint8
)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array.ravel()[start : start + LANES]`, of a C-ordered int32 array."""
    return _lanes(array, types.intp), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, lanes), build


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], _VECTOR.element(0))
        return builder.shuffle_vector(first, first, _VECTOR(None))

    return _lanes(types.int32), build


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR.element, [_VECTOR])
        return builder.call(
            builder.module.declare_intrinsic("llvm.vector.reduce.smax.v8i32", fnty=kind), values
        )

    return types.int32(lanes), build


@intrinsic
def ladder_of(_: Any, rungs: Any, lanes: Any) -> Any:
    """A tuple that holds `lanes` once for each item of the tuple `rungs`."""
    kind = types.UniTuple(lanes, len(rungs))
    return kind(rungs, lanes), lambda context, builder, _, values: context.make_tuple(
        builder, kind, values[1:] * len(kind)
    )


@intrinsic
def climb(_: Any, ladder: Any, lanes: Any) -> Any:
    """In each lane, insert a value into an ascending tuple and drop the largest, without a branch."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rungs, carried = values
        for r in range(len(ladder)):
            rung = builder.extract_value(rungs, r)
            rungs = builder.insert_value(rungs, _pick(builder, "<", rung, carried), r)
            carried = _pick(builder, ">", rung, carried)
        return rungs

    return ladder(ladder, lanes), build


EDGE = 2**28  # no coordinate is further from 0
FAR = 2 * EDGE + 1  # so no two points are this far apart,
GAP = 4 * EDGE  # and a missing value is at least that far from all of them
LEAF = 32
SHELLS = 32  # equal steps of distance, into which points and leaves are roughly sorted
# For each byte, the places of its set bits, and their number: a list grows by these without a branch.
_BITS = np.arange(2**LANES)[:, None] >> np.arange(LANES) & 1
SET_BITS, BIT_COUNTS = np.argsort(-_BITS, kind="stable").astype(np.int32), _BITS.sum(axis=1)


class Scratch(NamedTuple):
    """What is known of the surroundings of one point."""

    to_z: np.ndarray  # each point's distance in Z
    to_xz: np.ndarray
    to_leaf: np.ndarray
    in_z: np.ndarray  # the near points, leaf by leaf
    in_xz: np.ndarray  # likewise, shell by shell
    leaves: np.ndarray  # the near leaves, shell by shell
    unsorted: np.ndarray  # points or leaves on their way into shells
    listed: np.ndarray  # the length of `in_z` after so many leaves


class Tree(NamedTuple):
    """Points in an order in which each run of LEAF of them is a leaf of a k-d tree in Z."""

    points: np.ndarray  # rows of time, X and then Z, each ending in a leaf of gaps
    boxes: np.ndarray  # (low or high, row, leaf)
    ranks: np.ndarray  # where each of the given points went

    def scratch(self) -> Scratch:
        return Scratch(*np.empty((len(Scratch._fields), self.points.shape[1]), np.int32))


def tree_of(points: np.ndarray) -> Tree:
    """Halve the points along each axis of Z in turn. An unstable sort would depend on the processor."""
    order = places = np.arange(points.shape[1])
    for level in reversed(range((len(order) // LEAF).bit_length())):
        branch = places // (2 * LEAF << level)
        order = order[np.argsort(branch * GAP + points[2 + level % (len(points) - 2), order], kind="stable")]
    points = points.take(order, axis=1)
    boxes = [end.reduceat(points, places[::LEAF], axis=1) for end in (np.minimum, np.maximum)]
    return Tree(np.pad(points, [(0, 0), (0, LEAF)], constant_values=GAP), np.array(boxes), order.argsort())


@compiled
def lay_out(
    grid: np.ndarray, offsets: np.ndarray, places: np.ndarray, ranks: np.ndarray, turns: np.ndarray, seed: int
) -> np.ndarray:
    """Sources as (block, point, member, lane), each moved along the rows on which it has no gap.

    It is rotated by its share of a turn, or shuffled if `seed` is not 0. Each row has its place in the grid,
    and its rank among the points.
    """
    count, size = offsets.shape
    sources = np.zeros((-(-count // LANES), len(places), size, LANES), np.int32)
    whole, state = np.empty(len(places), np.uint64), np.uint64(seed)
    for source in range(count):
        out, rows = sources[source // LANES, :, :, source % LANES], 0
        for row in range(len(places)):
            most = 0
            for member in range(size):
                most = max(most, grid[offsets[source, member] + places[row]])
            if most == GAP:
                out[ranks[row], 0] = GAP
            whole[rows] = row
            rows += most != GAP
        shift = int(turns[source] * rows + 0.5)
        moved = np.concatenate((whole[shift:rows], whole[:shift]))
        for n in range(rows if seed else 0):  # Fisher and Yates, on Knuth's 64-bit congruential generator
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = (state >> np.uint64(32)) * np.uint64(n + 1) >> np.uint64(32)
            moved[n], moved[other] = moved[other], moved[n]
        for member in range(size):
            for n in range(rows):
                out[ranks[whole[n]], member] = grid[offsets[source, member] + places[moved[n]]]
    return sources


@compiled
def scan(
    points: np.ndarray,
    boxes: np.ndarray,
    theiler: int,
    sources: np.ndarray,
    rungs: tuple[int, ...],
    fixed: int,
    table: np.ndarray,
    radii: np.ndarray,
    terms: np.ndarray,
    scratch: Scratch,
    asked: np.ndarray,
) -> None:
    """For each source and each point that is `asked` about: a radius, and the counts n of others within it.

    The radius is `fixed`, or if that is 0 the distance in (X, Y, Z) to neighbour number len(rungs). A point
    that is a gap, or has too few neighbours, gets a radius of 0. The search first tries a little more than
    the reach that the latest points needed.

    Fills `radii` and `terms` (table[n_xyz] - table[n_xz], table[n_z] - table[n_yz]) by (source, point).
    """
    blocks, count, size, _ = sources.shape
    to_z, to_xz, to_leaf, in_z, in_xz, leaves, unsorted, listed = scratch
    leaf_ends, ends = np.empty(SHELLS + 1, np.int64), np.empty(SHELLS + 1, np.int64)
    found, usual = np.empty((5, LANES), np.int32), EDGE / 64
    for i in asked:
        reach, needed, block = fixed or min(int(1.25 * usual) + 1, FAR), 0, 0
        while block < blocks:
            shift = math.frexp(reach // SHELLS)[1]
            near = _near_leaves(points, boxes, i, reach, to_leaf, unsorted)
            _sort_into_shells(unsorted, near, to_leaf, shift, leaves, leaf_ends)
            near = _gather(points, theiler, i, reach, near, scratch)
            _sort_into_shells(unsorted, near, to_xz, shift, in_xz, ends)
            while block < blocks:
                first = block * count * size * LANES
                is_whole = below(load(sources, first + i * size * LANES), repeat(GAP))
                ladder = ladder_of(rungs, scaled(is_whole, repeat(fixed or FAR)))
                if not fixed:
                    ladder = _nearest(sources, first, i, in_xz, to_xz, ends, reach, shift, ladder)
                radius, widest = ladder[-1], largest(ladder[-1])
                if widest > reach:  # A nearer neighbour may lie beyond those gathered.
                    reach = min(widest, 2 * reach)
                    break
                shell = widest >> shift
                n_z = _tally(sources, first, i, in_z, to_z, listed[leaf_ends[shell]], radius)
                n_xz = _tally(sources, first, i, in_xz, to_xz, ends[shell], radius)
                for row, lanes in enumerate((*n_xz, *n_z, radius)):
                    store(found, row * LANES, lanes)
                for lane in range(LANES):
                    source = block * LANES + lane
                    terms[0, source, i] = table[found[1, lane]] - table[found[0, lane]]
                    terms[1, source, i] = table[found[2, lane]] - table[found[3, lane]]
                    radii[source, i] = found[4, lane] % FAR
                needed, block = max(needed, widest), block + 1
        usual += 0.25 * (needed - usual)


@compiled
def count_within(
    points: np.ndarray, boxes: np.ndarray, theiler: int, radii: np.ndarray, scratch: Scratch
) -> np.ndarray:
    """For each point, the number of others within its radius in Z."""
    counts = np.zeros_like(radii)
    for i in np.flatnonzero(radii):
        near = _near_leaves(points, boxes, i, radii[i], scratch.to_leaf, scratch.leaves)
        _gather(points, theiler, i, radii[i], near, scratch)
        counts[i] = scratch.listed[near]
    return counts


@compiled
def _near_leaves(points: Any, boxes: Any, i: int, reach: int, distances: Any, near: Any) -> int:
    """List the leaves that are within `reach` of point i in Z, and return their number."""
    leaves = boxes.shape[2]
    distances[:leaves] = count = 0
    for axis in range(2, len(points)):
        here = points[axis, i]
        for leaf in range(leaves):
            outside = max(np.int32(boxes[0, axis, leaf] - here), np.int32(here - boxes[1, axis, leaf]))
            distances[leaf] = max(distances[leaf], outside)
    for leaf in range(leaves):
        near[np.uint64(count)] = leaf
        count += distances[leaf] < reach
    return count


@compiled
def _gather(points: Any, theiler: int, i: int, reach: int, count: int, scratch: Scratch) -> int:
    """List the points of so many leaves that are within `reach` of point i, but outside its Theiler window.

    One list is for Z. The other is for (X, Z), and is left unsorted. Its length is returned.
    """
    axes, width = points.shape
    now, x, limit = repeat(points[0, i]), repeat(points[1, i]), repeat(reach)
    scratch.listed[0] = in_z = in_xz = 0
    for n in range(count):
        for part in range(0, LEAF, LANES):
            first, to_z = scratch.leaves[n] * LEAF + part, repeat(0)
            for axis in range(2, axes):
                to_z = larger(to_z, apart(load(points, axis * width + first), repeat(points[axis, i])))
            to_xz = larger(to_z, apart(load(points, width + first), x))
            times = load(points, first)
            allowed = bits_below(repeat(theiler), apart(times, now)) & bits_below(times, repeat(GAP))
            near, nearer = allowed & bits_below(to_z, limit), allowed & bits_below(to_xz, limit)
            store(scratch.to_z, first, to_z)
            store(scratch.to_xz, first, to_xz)
            store(scratch.in_z, in_z, add(load(SET_BITS, near * LANES), repeat(first)))
            store(scratch.unsorted, in_xz, add(load(SET_BITS, nearer * LANES), repeat(first)))
            in_z, in_xz = in_z + BIT_COUNTS[near], in_xz + BIT_COUNTS[nearer]
        scratch.listed[n + 1] = in_z
    return in_xz


@compiled
def _sort_into_shells(near: Any, count: int, distances: Any, shift: int, out: Any, ends: Any) -> None:
    """Sort the first `count` by their shell, which is distance >> shift. Shell s ends at `ends[s]`."""
    ends[:] = 0
    for n in range(count):
        ends[np.uint64((distances[np.uint32(near[n])] >> shift) + 1)] += 1
    for shell in range(SHELLS):
        ends[shell + 1] += ends[shell]
    for n in range(count):
        own = np.uint64(distances[np.uint32(near[n])] >> shift)
        out[np.uint64(ends[own])] = near[n]
        ends[own] += 1


@compiled
def _source_distance(sources: Any, first: int, i: int, j: int) -> Any:
    """Between points i and j of the block that starts at `first`."""
    step = sources.shape[2] * LANES
    i, j = first + i * step, first + j * step
    distance = apart(load(sources, i), load(sources, j))
    for member in range(LANES, step, LANES):
        distance = larger(distance, apart(load(sources, i + member), load(sources, j + member)))
    return distance


@compiled
def _nearest(
    sources: Any,
    first: int,
    i: int,
    near: Any,
    distances: Any,
    ends: Any,
    reach: int,
    shift: int,
    ladder: Any,
) -> Any:
    """Walk outwards in (X, Z) until no further point could be among any lane's nearest."""
    done = 0
    while True:
        end = min(ends[min(largest(ladder[-1]), reach) >> shift], done + 32)
        if end <= done:
            return ladder
        for step in range(end - done):
            j = np.uint32(near[np.uint64(done + step)])
            ladder = climb(ladder, larger(_source_distance(sources, first, i, j), repeat(distances[j])))
        done = end


@compiled
def _tally(
    sources: Any, first: int, i: int, near: Any, distances: Any, end: int, radius: Any
) -> tuple[Any, Any]:
    """How many of the listed points are within each lane's radius: without Y, and with it."""
    without = with_source = repeat(0)
    for n in range(end):
        j = np.uint32(near[n])
        own = _source_distance(sources, first, i, j)
        inside = below(repeat(distances[j]), radius)
        without = add(without, both(inside, below(own, repeat(FAR))))
        with_source = add(with_source, both(inside, below(own, radius)))
    return without, with_source
