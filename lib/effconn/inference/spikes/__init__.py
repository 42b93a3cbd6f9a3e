"""`infer` for sparse events, such as spikes: the same search, on an intensity, with rivals of its own."""

import numpy as np

from effconn.data.recording import Recording
from effconn.estimators.poisson import are_sparse_events
from effconn.inference.settings import RunOptions
from effconn.inference.spikes.decide import decided
from effconn.inference.spikes.run import examined
from effconn.network import Network
from effconn.papers.study import Study


def is_for_events(estimator: object, recording: Recording) -> bool:
    if estimator == "poisson" and (recording.symbols or np.nanmin(recording.values) < 0):
        raise ValueError('estimator="poisson" is for counts of events, with 0 for none. Use bin_events.')
    return estimator == "poisson" or (estimator == "auto" and are_sparse_events(recording))


def network_of(study: Study, options: RunOptions) -> Network:
    """The network, by the point-process model of Truccolo et al. (2005)."""
    return decided(examined(study, options))
