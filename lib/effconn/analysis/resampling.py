"""Would the same links come back from other data?"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn.analysis.options import Options, asked, roles_in
from effconn.analysis.pooling import Pool
from effconn.data.recording import Data, Recording
from effconn.inference.infer import network_of
from effconn.inference.settings import RunOptions
from effconn.papers.study import Study
from effconn.running import for_each_target

BLOCKS = 10  # a convention: the default share is a whole number of them, and few lags are cut


def stability(
    data: Data, *, runs: int = 20, share: float = 0.7, rng: checks.Seed = 0, **options: Any
) -> pd.DataFrame:
    """For each [source, target], the fraction of `runs` in which `infer` reports it from part of the data.

    Each run keeps a random `share` of the trials or, with fewer than 5 trials, of 10 consecutive blocks.
    The rest becomes a gap, so that time stays true. Nothing is drawn twice, since repeated samples would
    make chance look significant. A stable link is not thereby a cause.

    `options` are those of `infer`. The estimator and the longest lag are chosen for the whole recording.
    A node that is constant or missing in a part has no links in that run.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(500, 2))
        >>> series[1:, 1] += 0.5 * series[:-1, 0]
        >>> float(ec.stability(series, runs=5).loc["0", "1"])
        1.0

    References:
        Meinshausen and Bühlmann (2010), doi:10.1111/j.1467-9868.2010.00740.x
    """
    checks.whole("runs", runs)
    checks.probability("share", share)
    study, run = asked(data, options)
    study.check_lag(run.max_lag or 1)
    whole = study.recording
    generator = np.random.default_rng(checks.seed_of(rng))
    roles = roles_in(run.settings(study), whole.names) | {"when": study.when}
    each = run._replace(rng=checks.seed_of(generator), n_jobs=1, cache=None, like=whole)
    parts = Pool({"data": whole}, study.when, blocks=BLOCKS)
    count = np.clip(round(share * parts.units), 1, parts.units - 1)
    kept = [generator.permutation(parts.units)[parts.unit] < count for _ in range(runs)]
    job = partial(_links_in, whole, kept, roles, each)
    found = for_each_target(job, range(runs), n_jobs=run.n_jobs, cache=run.cache, label="Runs")
    stable = pd.DataFrame(sum(found) / runs, study.names, study.names).fillna(0)
    return stable.rename_axis(index="source", columns="target")


def _links_in(whole: Recording, kept: list, roles: Options, options: RunOptions, run: int) -> Any:
    """Each run's adjacency. Its nodes are of the kinds that they have in the whole."""
    part = whole.with_values(np.where(kept[run][:, None], whole.values, np.nan), whole.names, whole.symbols)
    part.kinds = whole.kinds
    try:
        return network_of(Study(part, **roles), options).adjacency
    except checks.TooLittleData:
        return 0
