"""Granger's tests given all the other nodes: conditional, partial, and around gaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from effconn import cautions
from effconn._util.wording import listed
from effconn.data.columns import Columns, Ids
from effconn.estimators.gaussian import GaussianModel
from effconn.linear.cholesky import COLLINEAR, explained, floored_whitening, precision_of, whitening
from effconn.linear.exact import can_tell, redundant, rounding
from effconn.linear.filling import MANY_ROUNDS, UNSETTLED, filled
from effconn.linear.rotations import rotated_products
from effconn.papers.f_tests import FEWEST_FREE, FTests, refuse_few, strongest
from effconn.papers.study import Study
from effconn.running import target_rng
from effconn.significance.surrogates import surrogates_for

INVOLVED = 1e-3  # a convention: the weight in an exact combination that makes a source part of it
EQUAL_GAINS = 1e-9  # their relative difference by rounding
MOST_FILLED = 0.15  # a convention: the share of a node's values that may be filled; more would bend the level
MOST_MISSING = 0.5  # a convention: a row that misses this share of its lags says little, and is slow to fill


def given_the_others(
    study: Study, columns: Columns, terms: int, kind: str, alpha: float, seed: int
) -> tuple[GaussianModel, FTests, list[int], list[str]]:
    """The model, its tests on so many `terms`, the nodes that are combinations of each other, and notes."""
    names, values, errors, caveats = study.recording.names, study.recording.values.T, None, list[str]()
    complete = columns.only(columns.complete(range(columns.nodes * (columns.max_lag + 1)))[1])
    samples = len(complete.rows)
    if kind == "conditional" and 2 * (samples - terms) < len(columns.rows) - terms:
        model = GaussianModel(columns)
        tests, usable, caveats = _around_gaps(model.columns, terms, names)
        # With so few whole samples, only filled ones can show a combination.
        if not can_tell(len(names), np.sum(~np.isnan(values).any(axis=0))):
            errors = rounding(values) + UNSETTLED
            values = filled(usable.take(usable.lags(range(len(names)), 1, 1)), MANY_ROUNDS)
    else:
        refuse_few(samples, terms)
        model, tests = GaussianModel(complete), FTests.none(columns.nodes)
        if kind == "partial":
            tests = _partial(model.columns, alpha, seed)
        else:
            _conditional(tests, columns, range(columns.nodes), model.gram, model.sums, samples)
    members, spare = redundant(values, errors)
    if members:
        caveats.append(cautions.dependent(names, members, spare))
    return model, tests, members, caveats


def _conditional(
    tests: FTests, columns: Columns, targets: Ids, gram: np.ndarray, sums: np.ndarray, samples: int
) -> None:
    """Record the tests given all other lags (Geweke, 1984), from the columns' products and sums.

    One inverse serves them all: dropping weights b, whose block of it is V, adds bᵀV⁻¹b to the RSS.
    """
    nodes, order = shape = columns.nodes, columns.max_lag
    past = columns.lags(range(nodes), 1, order)
    gram = gram - np.outer(sums, sums / samples)
    among, across = gram[past][:, past], gram[:, targets][past]
    inverse = precision_of(among, samples)
    weights = inverse @ across
    added, free, least = order, samples - 1 - len(past), COLLINEAR * samples
    if least * inverse.trace() > 0.5:  # Some eigenvalue may be under `least`.
        # Each combination of lags that vanishes spares a sample, and takes a degree from all the sources in
        # it. Cholesky's factor would charge only the last of them.
        variances, combinations = np.linalg.eigh(among)
        vanishing = combinations[:, variances < least].reshape(*shape, -1)
        added -= np.linalg.matrix_rank(vanishing, INVOLVED)[:, None]
        free += vanishing.shape[2]
        # Solved apart from those, since an inverse that holds them has lost most of its digits.
        roots = combinations / np.sqrt(variances.clip(least))
        sound = roots[:, variances >= least]
        inverse, weights = roots @ roots.T, sound @ (sound.T @ across)
    rss = (gram[targets, targets] - np.vecdot(weights.T, across.T)).clip(least)
    blocks = np.einsum("sasb->sab", inverse.reshape(*shape, *shape))
    weights = weights.reshape(*shape, -1)
    unexplained = rss / (rss + samples * explained(samples * blocks, weights, 1))
    variance = blocks.sum(axis=(1, 2)).clip(0)[:, None]
    best = strongest(weights / np.einsum("saa->sa", blocks)[..., None] ** 0.5)
    own = FTests(samples, added, free, unexplained, rss, weights.sum(axis=1), variance, *best)
    tests.record(slice(None), targets, own)


def _partial(columns: Columns, alpha: float, seed: int) -> FTests:
    """Given the other nodes' present values too (Guo et al., 2008), with p from rotations of the source.

    A target and its conditions are always the same columns: all those of the nodes besides the source. So
    the source's lags are regressed on those once, and each target's tests follow from its own slopes.
    The rows must be complete.
    """
    nodes, order, samples = columns.nodes, columns.max_lag, len(columns.rows)
    if alpha * samples < 1:
        raise ValueError(f"{samples} samples have too few rotations for p ≤ {alpha:g}. Raise alpha.")
    every = columns.lags(range(nodes), 0, order)
    values = columns.take(every)
    values -= values.mean(axis=1, keepdims=True)
    gram, tests, count = values @ values.T, FTests.none(nodes), surrogates_for(alpha)
    present = slice(None, None, order + 1)
    for source in range(nodes):
        is_other = columns.node(every) != source
        lags, known = values[~is_other][1:], gram[is_other][:, is_other]
        units = whitening(known, samples)
        # The unrotated source is the first, and counts as the 1 in p = (1 + above) / (1 + surrogates).
        drawn = target_rng(seed, source).integers(samples, size=count)
        shifts, times = np.unique_counts(np.r_[0, drawn])
        products = np.ascontiguousarray(rotated_products(lags, units @ values[is_other], shifts))
        slopes = np.tensordot(products, units[:, present], 1)  # (shift, lag, target)
        left = lags @ lags.T - products @ products.mT
        # If a target fixes the lags exactly, what they explain must come out huge, and not be skipped.
        gains = np.sum((floored_whitening(left, samples) @ slopes) ** 2, axis=1)
        p = times @ (gains >= gains[0] * (1 - EQUAL_GAINS)) / (1 + count)
        without = 1 / np.sum(floored_whitening(known, samples)[:, present] ** 2, axis=0)
        own = _from_slopes(slopes[0].T, left[0], without, samples, np.count_nonzero(units.diagonal()))
        tests.record(source, np.arange(nodes) != source, own._replace(p=np.where(own.unexplained < 1, p, 1)))
    return tests


def _from_slopes(slopes: np.ndarray, left: np.ndarray, without: Any, samples: int, rank: Any) -> FTests:
    """Turn round the regression of a source's lags on `rank` columns, to test each target among those.

    It has these (target, lag) `slopes`, and leaves these products. The other columns leave so much of each
    target's squares `without` the lags. Given those, the lags' products with the target are slopes × without.
    """
    across = slopes * without[:, None]
    among = left + np.einsum("ta,tb->tab", across, slopes)
    inverse = (root := whitening(among, samples)).mT @ root
    weights = np.einsum("tab,tb->ta", inverse, across)
    rss = (without - np.vecdot(weights, across)).clip(COLLINEAR * samples)
    added = np.count_nonzero(root.diagonal(0, 1, 2), axis=1)
    total, variance = weights.sum(axis=1), inverse.sum(axis=(1, 2))
    best = strongest(across / among.diagonal(0, 1, 2).clip(COLLINEAR) ** 0.5)
    return FTests(
        samples, added, samples - rank - added, np.fmin(rss / without, 1), rss, total, variance, *best
    )


def _around_gaps(columns: Columns, terms: int, names: Sequence[str]) -> tuple[FTests, Columns, list[str]]:
    """Each target's tests on the rows where it and its own lags are present, with the other lags filled.

    Also the columns on the rows that could be filled, and a note.
    """
    nodes, order = columns.nodes, columns.max_lag
    past = columns.lags(range(nodes), 1, order)
    missing = np.isnan(columns.take(past))
    is_usable = missing.mean(axis=0) < MOST_MISSING
    refuse_few(is_usable.sum(), terms)
    is_patchy = missing[:, is_usable].mean(axis=1) > MOST_FILLED
    columns = columns.only(is_usable & ~missing[is_patchy].any(axis=0))
    patchy = listed([names[node] for node in np.unique(columns.node(past[is_patchy]))])
    limit = patchy and (
        f" Nodes that miss over {MOST_FILLED:.0%} of their values are not filled, and cost rows: {patchy}."
    )
    refuse_few(len(columns.rows), terms, limit)
    values = np.nan_to_num(columns.take(range(nodes * (order + 1))))
    values[past] = filled(columns.take(past))
    gram, sums, tests = values @ values.T, values.sum(axis=1), FTests.none(nodes)
    for target in range(nodes):
        _, kept = columns.complete(columns.lags([target], 0, order))
        lost = values[:, ~kept]
        if (samples := kept.sum()) >= terms + FEWEST_FREE:
            _conditional(tests, columns, [target], gram - lost @ lost.T, sums - lost.sum(axis=1), samples)
    note = (
        "Few rows are complete, so each target was tested on those where it and its own lags are present. "
        f"Gaps in the other nodes' lags were filled by regression on the lags that are present.{limit}"
    )
    return tests, columns, [note]
