"""Nothing disappears silently, and the safeguards can be switched off, but not lost by accident."""

import numpy as np
import pytest

import effconn as ec

TIME = np.arange(600)[:, None]


def noise(seed=0, nodes=2):
    return np.random.default_rng(seed).normal(size=(600, nodes))


TRAPS = {
    "trend": lambda x: x * [1, 5] + TIME / 20,
    "cycles": lambda x: x * [0.3, 2] + 2 * np.sin(TIME / 2 + [1, 0]),
    "level shifts": lambda x: x + 3 * (TIME > 250),
    "trial baselines": lambda x: x.reshape(60, 10, 2) + 2 * noise(1)[:60, :1, None],
    "evoked response": lambda x: np.split(x + 5 * (abs(TIME % 20 - [9, 11]) < 2), 30),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_pair_that_a_rival_explains_is_doubtful_and_keeps_its_score(name):
    data = TRAPS[name](noise())
    network, trusting = (ec.infer(data, fdr=0.01, max_lag=2, safeguards=on) for on in (True, False))
    assert network.links.empty and trusting.adjacency.iloc[0, 1] and trusting.doubtful.empty
    doubt = network.doubtful.set_index(["source", "target"]).loc["0", "1"]
    assert name in doubt.rival or (name, doubt.rival) == ("trend", "level shifts")  # A staircase fits a ramp.
    assert doubt.p < 0.01 and doubt.bits > 0 and network.scores.iloc[0, 1] > 2
    assert network.notes[0].startswith("No lagged link is reported, because every pair")
    assert ec.infer(data, fdr=0.01, max_lag=2, safeguards=name).links.empty
    assert not ec.infer(data, fdr=0.01, max_lag=2, safeguards=["logs"]).links.empty


def test_two_visits_cannot_tell_a_trait_from_a_link():
    visits = noise().reshape(300, 2, 2) + noise(1)[:300, :1, None]
    network = ec.infer(visits)
    assert network.links.empty and network.doubtful.rival.str.contains("trial baselines").sum() == 2


def test_posterior_doubts_what_a_shared_drift_explains():
    bits = noise(nodes=4) + 1.5 * np.sin(TIME / 40) > 0
    network = ec.posterior(bits)
    assert len(network.links) <= 1 and len(network.doubtful) >= 4
    assert len(ec.posterior(bits, safeguards=False).links) >= 4


class Wrapped:
    def __init__(self, inner):
        self.inner = inner

    def bind(self, columns):
        return self.inner.bind(columns)


class Opaque(Wrapped):
    """It passes on nothing but the bits."""

    def bind(self, columns):
        return Opaque(self.inner.bind(columns))

    def given(self, target, conditions):
        return Opaque(self.inner.given(target, conditions))

    def bits(self, groups):
        return self.inner.bits(groups)


def volatile(seed):
    return noise(seed, 3) * (1 + 6 * (abs(TIME - 300) < 15))


@pytest.mark.parametrize("estimator", [ec.Gaussian(), ec.Discrete(bins=3), ec.KSG()])
def test_a_wrapper_is_treated_as_what_it_wraps(estimator):
    data = volatile(0)[:320] + TIME[:320] / 100
    data[1:, 1] += data[:-1, 0]
    ours, theirs = (ec.infer(data, estimator=e, max_lag=2) for e in (estimator, Wrapped(estimator)))
    assert len(ours.links) and ours.links.equals(theirs.links) and ours.doubtful.equals(theirs.doubtful)


def test_an_estimator_that_declares_nothing_gets_every_precaution():
    def fooled(**options):
        networks = (
            ec.infer(volatile(seed), estimator=Opaque(ec.Gaussian()), max_lag=1, **options)
            for seed in range(12)
        )
        return sum(len(network.links) > 0 for network in networks)

    assert fooled() <= 2 and fooled(safeguards=False) >= 8
