"""What the error rate rests on, and whether this recording bears each thing out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from effconn._util.compiled import compiled
from effconn._util.wording import listed, number_of
from effconn.inference import constants
from effconn.inference.evidence import SPARE
from effconn.inference.fits import Fit
from effconn.inference.table import Pair, Test
from effconn.sensors import Status

BINS = 8  # quantiles of a source: enough to follow a shape with two turns
SHAPE_LAGS, SHAPE_WORK = 3, 2e7  # budgets of time; the second is in nodes² × rows
MEMORY_LAGS = 20  # of the residuals' autocorrelation
ENOUGH = 100  # samples, with which a correlation of 0.25 between residuals would show


def nonlinear_pairs(fits: Sequence[Fit]) -> list[Pair]:
    """The pairs whose target's residual has another mean in some quantiles of the source, at a near lag.

    The test is Σ z² over the bins, with White's (1980) variance, and Bonferroni's correction.
    """
    data = fits[0].design.data
    rows = np.flatnonzero(data.is_row)[: max(int(SHAPE_WORK / data.nodes**2), ENOUGH)]
    x = data.held(data.x)[: data.nodes].astype(np.float32)
    errors = np.array([fit.residual[rows] for fit in fits], np.float32)
    edges = np.sort(x.take(rows, axis=1)).T[np.arange(1, BINS) * (len(rows) - 1) // BINS]
    bins = data.lagged((x > edges[..., None]).sum(axis=0, dtype=np.int8).astype(float))
    lags = min(SHAPE_LAGS, data.max_lag)
    totals = np.zeros((data.nodes * lags, BINS, 2 * len(fits)), np.float32)
    _add_up(
        np.vstack([errors, errors**2]).T.copy(),
        bins.take(bins.lags(range(data.nodes), 1, lags), rows),
        totals,
    )
    sums, squares = np.split(totals, 2, axis=2)
    largest = np.sum(sums**2 / (squares + 1e-30), axis=1).reshape(data.nodes, lags, -1).max(axis=1)
    level = constants.CHECK_LEVEL / 5 / largest.size / lags
    shown = np.argwhere(largest > special.chdtri(BINS - 1, level)).tolist()
    return sorted(
        {(source, fits[i].node) for source, i in shown if source in data.study.sources(fits[i].node)}
    )


@compiled
def _add_up(values: np.ndarray, bins: np.ndarray, sums: np.ndarray) -> None:
    """Sums as [source, bin, column], from [row, column] values and [source, row] bins."""
    for source in range(len(bins)):
        for row in range(len(values)):
            own = np.uint64(bins[source, row])
            for column in range(values.shape[1]):
                sums[source, own, column] += values[row, column]


def checked(
    fits: Sequence[Fit], links: Sequence[Test], is_tied: np.ndarray, model: Status, nonlinear: Sequence[Pair]
) -> list[dict[str, Any]]:
    """The rows of `Network.assumptions`, for a network with these links."""
    data = fits[0].design.data
    names, level = data.study.recording.names, constants.CHECK_LEVEL
    tied = [names[node] for node in np.flatnonzero(is_tied.any(axis=0))]
    coloured = sorted({names[fit.node] for fit, p in zip(fits, _memory_p(fits)) if p < level / len(fits)})
    # The running score of a steady link is a Brownian bridge, whose largest size has Kolmogorov's law.
    drifting = sorted({own.pair for own in links if special.kolmogorov(own.claim.drift) < level / len(links)})
    samples = int(np.median([len(fit.rows) for fit in fits]))
    candidates = data.study.allowed.sum() / data.lag_shares[0]
    needed = np.tanh(
        -special.ndtri(constants.SEARCH_LEVEL / candidates / 2) / np.sqrt(max(samples - SPARE, 1))
    )
    is_noisy = model in (Status.DID_NOT_FIT, Status.TOO_LITTLE_DATA)
    power = f"With {number_of(samples, 'usable sample')}, a link needs a partial correlation of {needed:.2f}."
    return [
        row(
            "Independent shocks",
            not tied and not is_noisy,
            "A model of the sensors and of hidden drivers explains what the residuals share."
            if model == Status.FITTED
            else "No two nodes' residuals move together.",
            (
                f"The residuals of {listed(tied, 5)} move together within a sample, "
                "as mixed sensors, a hidden driver or slow sampling make them do."
                if tied
                else "The residuals show sensor noise or a faint hidden driver, which no model fitted."
            )
            + " Trust the strongest links most. "
            "Unmix the sensors, pass known drivers as covariates, or sample faster.",
        ),
        row(
            "No nonlinear effect left",
            not nonlinear,
            "No residual depends on the level of a source.",
            f"The regression leaves a nonlinear effect ({arrows(nonlinear, names)}), "
            "so links may be missed or indirect. "
            'Try estimator="ksg".',
        ),
        row(
            "White residuals",
            not coloured,
            "No residual has a memory.",
            f"The residuals of {listed(coloured, 5)} keep a memory, which other nodes can stand in for. "
            "Pass what may cause it as a covariate, or raise max_lag.",
        ),
        row(
            "Steady wiring",
            not drifting,
            "No link's strength drifts along the record.",
            f"The strength of {arrows(drifting, names)} changes along the record, "
            "and one network blurs that. Use over_time, or choose rows with when.",
        ),
        row(
            "Enough data",
            samples >= ENOUGH,
            power,
            f"{power} So few can hardly show that another assumption fails, "
            "and a missing link means little. Record more.",
        ),
    ]


def row(assumption: str, holds: bool, if_so: str, if_not: str) -> dict[str, Any]:
    return {"assumption": assumption, "holds": holds, "evidence": if_so if holds else if_not}


def _memory_p(fits: Sequence[Fit]) -> np.ndarray:
    """Box and Pierce's (1970) Σ z² over the first lags, with each variance at least Σ e(t)² e(t - lag)²."""
    errors = np.array([fit.residual for fit in fits], np.float32)
    samples = np.count_nonzero(errors, axis=1) + 1
    squares, lags, total = errors**2, min(MEMORY_LAGS, samples.max() // 4 or 1), 0
    least = squares.sum(axis=1) ** 2 / samples + 1e-12
    for lag in range(1, lags + 1):
        sums, variances = (np.vecdot(own[:, lag:], own[:, :-lag]) for own in (errors, squares))
        total += sums**2 / np.maximum(variances, least)
    return special.chdtrc(lags, total)


def arrows(pairs: Sequence[Pair], names: Sequence[str]) -> str:
    return listed([f"{names[source]} → {names[target]}" for source, target in pairs], 3)
