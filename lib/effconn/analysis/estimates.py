"""One estimate of each contrast from each unit: a trial, a subject, or a block of a long record."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import stats

from effconn.analysis.design import Contrast, net_of_rivals
from effconn.data.columns import Columns
from effconn.estimators.states import joint_states
from effconn.inference.contest import SPARE, Contest
from effconn.inference.effects import needs_instruments, slopes
from effconn.inference.estimated import table_of
from effconn.inference.fit import Fit
from effconn.linear.blocks import Blocks, less_means
from effconn.linear.slopes import Regression, Slopes, standard_error
from effconn.significance import Question, Surrogates

ROWS_A_TERM, FEWEST_ROWS = 5, 40  # in a unit, so that each of its halves can be fitted: conventions
NOISIER = 1.5  # × the plain error, a convention: past it a half lacks the source, so there is no jackknife
SURROGATES = 8  # to measure the bias of one unit's bits: a budget of time
JITTER = 1e-6  # on the variances of standardised inputs, so that collinear ones have a density


class Estimates(NamedTuple):
    """(unit, contrast). NaN where a unit cannot tell."""

    values: np.ndarray
    errors: np.ndarray


def fewest_rows(contest: Contest) -> int:
    return max(ROWS_A_TERM * (len(contest.background) + len(contest.terms) + 1), FEWEST_ROWS)


def merged(sizes: np.ndarray, fewest: float) -> np.ndarray:
    """A unit's number for each item of these sizes. Neighbours are joined until they have `fewest` rows."""
    labels, unit, rows = np.zeros(len(sizes), np.int64), 0, 0
    for item, size in enumerate(sizes.tolist()):
        labels[item], rows = unit, rows + size
        if rows >= fewest:
            unit, rows = unit + 1, 0
    return np.minimum(labels, max(unit - 1, 0))


def coefficients(contest: Contest, item: np.ndarray, count: int, contrasts: Sequence[Contrast]) -> Estimates:
    """A regression in each of `count` items. `item` numbers the contest's rows, in ascending order.

    Items that are too short share a regression. Each gets its estimate, plus its own influence on it:
    Σ weight × residual over its rows, divided by its share of the rows.
    """
    first = len(contest.background)
    chosen = [[first + contest.terms.index(term) for term in contrast.terms] for contrast in contrasts]
    fewest, estimates = fewest_rows(contest), np.full((2, count, len(contrasts)), np.nan)
    fits: Iterable[tuple[slice, Slopes, np.ndarray]]
    if needs_instruments(contest) and len(item) < fewest * contest.trials:  # too short to be halved
        fits = [(slice(None), fit := slopes(contest), fit.weights)]
    else:
        fits = _jackknifed(contest, merged(np.bincount(item, minlength=count), fewest)[item])
    for rows, fit, unbiased in fits:
        if fit.free < SPARE:
            continue
        plain, unbiased = (np.array([w[own].sum(axis=0) for own in chosen]) for w in (fit.weights, unbiased))
        noisier = np.linalg.norm(unbiased, axis=1) / (np.linalg.norm(plain, axis=1) + 1e-300)
        weights = np.where(noisier[:, None] < NOISIER, unbiased, plain)
        errors = standard_error(weights[:, None], fit.residual[None], fit.free)
        bounds, size = _edges(item[rows]), len(fit.target)
        # The fit has shrunk the residuals, and the jackknife has widened the estimate's scatter.
        influences = np.add.reduceat(plain * fit.residual, bounds[:-1], axis=1).T
        influences *= np.where(noisier < NOISIER, noisier, 1) * np.sqrt(size / fit.free)
        items, shares = item[rows][bounds[:-1]], np.diff(bounds)[:, None] / size
        estimates[:, items] = weights @ fit.target + influences / shares, errors / np.sqrt(shares)
    if contest.by_age and contest.trials > 1:  # Each trial has lent the others some of its noise.
        mean = np.ma.masked_invalid(estimates[0]).mean(axis=0).filled(np.nan)
        estimates[0] = mean + (estimates[0] - mean) * np.sqrt(contest.trials / (contest.trials - 1))
    return Estimates(*estimates)


def _jackknifed(contest: Contest, unit: np.ndarray) -> Iterator[tuple[slice, Slopes, np.ndarray]]:
    """Each unit's rows, its regression, and weights that lack its bias.

    A regression on n lagged rows has a bias of about 1 / n, which a mean of many keeps while its error
    shrinks. Each half has twice the bias, so 2 × whole - the halves' mean has none. This is Dhaene and
    Jochmans's (2015) split-panel jackknife.
    """
    block = unit * (contest.trial.max(initial=0) + 1) + contest.trial * bool(len(contest.in_trials))
    edges, basis = _edges(block), np.vstack([np.ones(len(unit)), contest.in_trials])
    halved = np.r_[np.column_stack([edges[:-1], (edges[:-1] + edges[1:]) // 2]).ravel(), len(unit)]
    is_late = np.repeat(np.arange(len(halved) - 1) % 2, np.diff(halved)) == 1
    values = net_of_rivals(contest)
    whole, halves = (Blocks(basis, bounds).subtract(values.copy()) for bounds in (edges, halved))
    for start, stop in pairwise(_edges(unit)):
        rows, late = slice(start, stop), is_late[start:stop]
        fit = Regression.of(whole[:, rows], len(late) * contest.free / len(unit) - 1).slopes()
        unbiased = 2 * fit.weights
        for half in (~late, late):
            unbiased[:, half] -= Regression.of(halves[:, rows][:, half], 0).slopes().weights / 2
        yield rows, fit, unbiased


def bits(
    contest: Contest,
    unit: np.ndarray,
    contrasts: Sequence[Contrast],
    piece: int | None = None,
    rng: np.random.Generator | None = None,
) -> Estimates:
    """Each contrast's bits given all else, in each unit.

    The bias of bits depends on the number of rows. So either every unit is cut into pieces of the same
    length, or the bits of surrogates drawn with `rng` are subtracted. The errors are only relative.
    """
    estimator, kind = contest.plan.estimator, "within" if contest.plan.needs.states else "rotate"
    table, first = table_of(Fit(contest, contest.terms)), 1 + len(contest.background)
    groups = [
        np.array([first + contest.terms.index(term) for term in contrast.terms]) for contrast in contrasts
    ]

    def measure(rows: slice) -> list[float]:
        columns = Columns(table[:, rows])
        model, found = estimator.bind(columns), []
        for group in groups:
            given = [column for column in range(1, len(table)) if column not in group]
            question = Question(0, given, model.given(0, given))
            how = kind if hasattr(question.round, "null") else "rotate"
            found.append(question.round.bits(group[None])[0][0])
            if rng:
                found[-1] -= Surrogates(estimator, columns, how, rng).null(question, group, SURROGATES).mean()
        return found

    estimates = Estimates(*np.full((2, unit.max(initial=-1) + 1, len(contrasts)), np.nan))
    for start, stop in pairwise(_edges(unit)):
        size = piece or stop - start
        if stop - start >= max(size, FEWEST_ROWS):
            pieces = [measure(slice(first, first + size)) for first in range(start, stop - size + 1, size)]
            estimates.values[unit[start]] = np.mean(pieces, axis=0)
            estimates.errors[unit[start]] = (stop - start) ** -0.5
    return estimates


def matched(
    contests: Sequence[Contest],
    columns: Sequence[int],
    numbers: Columns,
    are_states: bool,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Which rows of two conditions to keep, so that these input columns vary alike in both.

    A louder source carries more bits over the same wire, and meets another part of a curve. Dropping rows by
    their inputs alone leaves p(target | inputs) as it was. States are matched by their counts, and other
    `numbers` by their covariance within trials. A row is kept with probability min(1, their density / ours).
    """
    inputs = [numbers.take(columns, contest.rows) for contest in contests]
    if are_states:
        codes = np.array([np.unique(values, return_inverse=True)[1] for values in np.hstack(inputs)])
        joint = np.split(joint_states(codes), [inputs[0].shape[1]])
        shares = [np.bincount(own, minlength=np.hstack(joint).max() + 1) / len(own) for own in joint]
        ratios = [np.minimum(*shares)[own] / share[own] for own, share in zip(joint, shares)]
    else:
        points = [less_means(values, contest.trial).T for values, contest in zip(inputs, contests)]
        normals = [
            stats.multivariate_normal(cov=x.T @ x / len(x) + JITTER * np.eye(len(columns))) for x in points
        ]
        log_ratios = [normals[1 - k].logpdf(x) - normals[k].logpdf(x) for k, x in enumerate(points)]
        ratios = [np.exp(np.minimum(log_ratio, 0)) for log_ratio in log_ratios]
    return [rng.random(len(ratio)) < ratio for ratio in ratios]


def _edges(labels: np.ndarray) -> np.ndarray:
    """Where each run of equal labels starts, and then the end."""
    return np.r_[np.flatnonzero(np.diff(labels, prepend=-1)), len(labels)]
