"""The recommended method."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from effconn._util import checks
from effconn.data.names import Name
from effconn.data.recording import Data
from effconn.estimators import Estimator
from effconn.inference import spikes
from effconn.inference.decide import decided
from effconn.inference.run import examined
from effconn.inference.safeguards import Safeguards
from effconn.inference.settings import RunOptions
from effconn.inference.spikes.decide import decided as decided_on_events
from effconn.inference.spikes.run import examined as examined_as_events
from effconn.network import Network
from effconn.papers.nodes import Names
from effconn.papers.study import Study
from effconn.running import interruptible


@interruptible()
def infer(
    data: Data,
    *,
    estimator: str | Estimator = "auto",
    max_lag: int | None = None,
    fdr: float = 0.05,
    sources: Names = None,
    targets: Names = None,
    forbid: Iterable[tuple[Name, Name]] = (),
    covariates: Data | Names = None,
    when: Any = None,
    safeguards: Safeguards = True,
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
) -> Network:
    """The directed network of a recording. Where the assumptions hold, about `fdr` of its links are false.

    Y → X is a link when I(y(t - lag); x(t) | X's past, X's other sources) > 0 in X's likeliest account of the
    recording, such as one that is net of a trend or a season. For a regression, that is a robust test that
    one term's slope is 0. Where residuals move together, a link must also survive any model of the sensors
    and, unless that explains them, be stronger than with time reversed and not tiny beside its neighbours.
    `links.bits` is the conditional transfer entropy, `p` is corrected for the lags and products tried, and
    `q` for the whole network.

    `assumptions` says whether the rate can be believed. Pairs that predict but have another explanation are
    in `doubtful`, and links within one sample are in `same_time`. The model's findings are in `noise`,
    `leaks` and `drivers`. `scores` is -log₁₀ of each pair's corrected p in the recording as it is, or of its
    link's if that is smaller, plus the same for its same-time link. Only pairs that come near `fdr` get the
    robust test, and the rest count as p = 1, so a stricter `fdr` can raise a q.

    Args:
        data: A Recording, a DataFrame, a (time, node) array, or a list of trials. NaN is a gap.
        estimator: "auto", "discrete", "gaussian", "ksg", "kernel", "poisson", or an estimator object.
            "auto" is "poisson" if all the nodes are sparse events, such as spikes, and counts states if all
            are words or take two values. Otherwise it is a regression with squares and products, then a
            model-free estimator where that is called for. "ksg" is `KSG(8, queries=10_000)`.
        max_lag: The longest delay to try, in samples, with all up to it treated alike. By default up to 30,
            as the record allows, and a longer delay needs more evidence.
        fdr: The false discovery rate.
        sources: The names of the nodes that may be sources. By default, all.
        targets: The names of the nodes whose sources are sought. By default, all.
        forbid: (source, target) pairs known not to be links. They are neither tested nor conditioned on.
        covariates: Known drivers to condition on at lags 0 to `max_lag`: node names, or data of equal length.
        when: A Boolean for each row, or the name of a column of them. Only those rows are targets, and their
            sources may lie outside them. Choose by season, state or time, never by a target's own value.
        safeguards: False for none, or the names of those to use, such as ["trend", "cycles"].
        rng: A seed or a Generator.
        n_jobs: Cores to use. By default all, once the work is large enough. The result does not depend on it.
        cache: A folder in which to keep finished targets, so that an interrupted run resumes.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(500, 3))
        >>> series[2:, 1] += 0.5 * series[:-2, 0]
        >>> ec.infer(series).links[["source", "target", "lag"]]
          source target  lag
        0      0      1    2

    References:
        Lizier and Rubinov (2012), Max Planck Institute for Mathematics in the Sciences, preprint 25.
        Barnett, Barrett and Seth (2009), doi:10.1103/PhysRevLett.103.238701
        Benjamini and Hochberg (1995), doi:10.1111/j.2517-6161.1995.tb02031.x
    """
    study = Study(data, sources=sources, targets=targets, forbid=forbid, covariates=covariates, when=when)
    return network_of(study, RunOptions(estimator, max_lag, fdr, safeguards, rng, n_jobs, cache))


def network_of(study: Study, options: RunOptions) -> Network:
    """The same from a study. Sparse events have their own model."""
    options = options.checked()
    if spikes.is_for_events(options.estimator, options.like or study.recording):
        return decided_on_events(examined_as_events(study, options))
    return decided(examined(study, options))
