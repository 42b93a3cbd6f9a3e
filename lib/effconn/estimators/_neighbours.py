"""Counting neighbours in the maximum norm, for many sources at once.

Candidates and surrogates share the target X and the conditions Z. So each point's neighbours in Z are
found from the leaves of a k-d tree, and then serve a batch of sources Y, eight at a time.
Coordinates are integers, which makes "nearer than" exact. Indices in hot loops are unsigned, which spares
the check for a negative one.

The file opens with a type for eight 32-bit integers as one value, so that a loop keeps its state in vector
registers, whichever the processor has. It is here because numba's cache would not notice an edit elsewhere.
"""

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
times = _binary(ir.IRBuilder.mul)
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
# For each byte, the places of its set bits, and their number: a list grows by these without a branch.
_BITS = np.arange(2**LANES)[:, None] >> np.arange(LANES) & 1
SET_BITS, BIT_COUNTS = np.argsort(-_BITS, kind="stable").astype(np.int32), _BITS.sum(axis=1)


class Tree(NamedTuple):
    """Points in an order in which each run of LEAF of them is a leaf of a k-d tree in Z."""

    points: np.ndarray  # rows of time, X and then Z, each ending in a leaf of gaps
    boxes: np.ndarray  # (low or high, row, leaf)
    order: np.ndarray  # where each point came from
    theiler: int  # Points that are no further apart in time are not neighbours.


def tree_of(points: np.ndarray, theiler: int) -> Tree:
    """Halve the points along each axis of Z in turn. An unstable sort would depend on the processor."""
    order = places = np.arange(points.shape[1])
    for level in reversed(range((len(order) // LEAF).bit_length())):
        branch = places // (2 * LEAF << level)
        order = order[np.argsort(branch * GAP + points[2 + level % (len(points) - 2), order], kind="stable")]
    points = points.take(order, axis=1)
    boxes = [end.reduceat(points, places[::LEAF], axis=1) for end in (np.minimum, np.maximum)]
    return Tree(np.pad(points, [(0, 0), (0, LEAF)], constant_values=GAP), np.array(boxes), order, theiler)


@compiled
def scan(
    tree: Tree,
    blocks: np.ndarray,
    rungs: tuple[int, ...],
    fixed: int,
    table: np.ndarray,
    radii: np.ndarray,
    terms: np.ndarray,
    asked: np.ndarray,
) -> None:
    """For each source and each point that is `asked` about: a radius, and the counts n of others within it.

    The `blocks` of sources are (block, point, member, lane). The radius is `fixed`, or if that is 0 the
    distance in (X, Y, Z) to neighbour number len(rungs). A point that is a gap, or has too few neighbours,
    gets a radius of 0. The search first tries a little more than the latest points needed.

    Fills `radii` and `terms` (table[n_z] - table[n_yz], table[n_xz] - table[n_xyz]) by (source, point).
    """
    near = np.empty((5, tree.points.shape[1]), np.int32)
    found = np.empty((3, LANES), np.int32)  # each lane's counts without Y and with it, and its radius
    usual = EDGE / 64
    for i in asked:
        reach = fixed or int(1.1 * usual) + 1
        counts = _gather(tree, i, reach, near)
        for block, sources in enumerate(blocks):
            is_whole = below(load(sources, i * sources[0].size), repeat(GAP))
            while True:
                ladder = ladder_of(rungs, times(is_whole, repeat(fixed or FAR)))
                for n in range(0 if fixed else counts[1]):
                    j = np.uint32(near[1, n])
                    ladder = climb(ladder, larger(_source_distance(sources, i, j), repeat(near[3, j])))
                radius = ladder[-1]
                store(found, 2 * LANES, radius)
                widest = found[2].max()
                if widest <= reach:
                    break
                reach = min(widest, reach * 3 // 2 + 1)  # A nearer neighbour may lie beyond those gathered.
                counts = _gather(tree, i, reach, near)
            for space, count in enumerate(counts):  # Z, and then (X, Z)
                without = with_source = repeat(0)
                for n in range(count):
                    j = np.uint32(near[space, n])
                    own, inside = _source_distance(sources, i, j), below(repeat(near[2 + space, j]), radius)
                    without = add(without, times(inside, below(own, repeat(FAR))))
                    with_source = add(with_source, times(inside, below(own, radius)))
                store(found, 0, without)
                store(found, LANES, with_source)
                for lane in range(LANES):
                    source = block * LANES + lane
                    terms[space, source, i] = table[found[0, lane]] - table[found[1, lane]]
                    radii[source, i] = found[2, lane] % FAR
            usual += 0.1 * (widest - usual)


@compiled
def count_within(tree: Tree, radii: np.ndarray) -> np.ndarray:
    """For each point, the number of others within its radius in Z."""
    near = np.empty((5, tree.points.shape[1]), np.int32)
    return np.array([_gather(tree, i, radii[i], near)[0] for i in range(len(radii))])


@compiled
def _gather(tree: Tree, i: int, reach: int, near: Any) -> tuple[int, int]:
    """List the points within `reach` of point i, outside its Theiler window, and return the lists' lengths.

    The rows of `near` are the lists for Z and for (X, Z), each point's distance in those, and each leaf's.
    """
    points, boxes, _, theiler = tree
    (axes, width), leaves = points.shape, boxes.shape[2]
    to_leaf = near[4]
    to_leaf[:leaves] = in_z = in_xz = 0
    for axis in range(2, axes):
        here = points[axis, i]
        for leaf in range(leaves):
            outside = max(np.int32(boxes[0, axis, leaf] - here), np.int32(here - boxes[1, axis, leaf]))
            to_leaf[leaf] = max(to_leaf[leaf], outside)
    now, x, limit = repeat(points[0, i]), repeat(points[1, i]), repeat(reach)
    for leaf in range(leaves):
        if to_leaf[leaf] >= reach:
            continue
        for first in range(leaf * LEAF, (leaf + 1) * LEAF, LANES):
            to_z = repeat(0)
            for axis in range(2, axes):
                to_z = larger(to_z, apart(load(points, axis * width + first), repeat(points[axis, i])))
            to_xz = larger(to_z, apart(load(points, width + first), x))
            allowed = bits_below(repeat(theiler), apart(load(points, first), now))
            of_z, of_xz = allowed & bits_below(to_z, limit), allowed & bits_below(to_xz, limit)
            store(near, 2 * width + first, to_z)
            store(near, 3 * width + first, to_xz)
            store(near, in_z, add(load(SET_BITS, of_z * LANES), repeat(first)))
            store(near, width + in_xz, add(load(SET_BITS, of_xz * LANES), repeat(first)))
            in_z, in_xz = in_z + BIT_COUNTS[of_z], in_xz + BIT_COUNTS[of_xz]
    return in_z, in_xz


@compiled
def _source_distance(sources: Any, i: int, j: int) -> Any:
    """Between points i and j of a block."""
    step = sources.shape[1] * LANES
    distance = apart(load(sources, i * step), load(sources, j * step))
    for member in range(LANES, step, LANES):
        distance = larger(distance, apart(load(sources, i * step + member), load(sources, j * step + member)))
    return distance
