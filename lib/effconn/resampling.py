"""Would the same links come back from other data?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from effconn import checks
from effconn.methods.infer import infer
from effconn.methods.running import for_each_target
from effconn.methods.study import with_covariates
from effconn.recording import Data, Recording

BLOCKS = 10
FEWEST_TRIALS = 5


def stability(
    data: Data, *, runs: int = 20, share: float = 0.7, rng: checks.Seed = 0, **options: Any
) -> pd.DataFrame:
    """For each [source, target], the fraction of `runs` in which `infer` reports it from part of the data.

    Each run keeps a random `share` of the trials or, with fewer than 5 trials, of 10 consecutive blocks.
    The rest becomes a gap, so that time stays true. Nothing is drawn twice, since repeated samples would
    make chance look significant. `options` are those of `infer`. A stable link is not thereby a cause.
    """
    checks.whole("runs", runs)
    checks.probability("share", share)
    recording, covariates = with_covariates(Recording.of(data), options.pop("covariates", None))
    generator = np.random.default_rng(checks.seed_of(rng))
    n_jobs, cache = options.pop("n_jobs", None), options.pop("cache", None)
    samples, trials = len(recording.values), len(recording.lengths)
    if trials >= FEWEST_TRIALS:
        part = np.repeat(np.arange(trials), recording.lengths)
    else:
        part = np.arange(samples) * BLOCKS // samples
    parts = part[-1] + 1
    kept = [
        generator.permutation(parts)[part] < np.clip(round(share * parts), 1, parts - 1) for _ in range(runs)
    ]
    job = _Run(recording, kept, options | {"covariates": covariates, "rng": checks.seed_of(generator)})
    found = for_each_target(job, range(runs), n_jobs=n_jobs, cache=cache)
    return sum(adjacency.astype(float) for adjacency in found) / runs


@dataclass
class _Run:
    recording: Recording
    kept: list[np.ndarray]
    options: dict[str, Any]

    def __call__(self, run: int) -> pd.DataFrame:
        whole = self.recording
        part = whole.holding(
            np.where(self.kept[run][:, None], whole.values, np.nan), whole.names, whole.symbols
        )
        return infer(part, n_jobs=1, **self.options).adjacency
