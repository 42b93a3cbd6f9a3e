"""When the model has a say, and what it says."""

import numpy as np
import pytest
from scipy.signal import lfilter

from effconn.sensors import PARTS, fit, model_sensors
from effconn.sensors.whittle import StateSpace
from effconn.simulate import sparse_network, with_artefacts, with_leaks, with_noise

pytestmark = pytest.mark.filterwarnings("error")
FALSE_PEAK = pytest.mark.xfail(reason="From every link, strong leaks can end on a false peak that fits.")
EVERY_LINK = np.array([(a, b, lag) for a in range(8) for b in range(8) for lag in (1, 2) if a != b])


def review(x, links=EVERY_LINK, move_together=True, **options):
    series, names = ((x - x.mean(axis=0)) / x.std(axis=0)).T, np.array(list("abcdefgh"))[: x.shape[1]]
    options = {"rows": np.ones(len(x), bool), "barred": np.zeros((8, 8), bool)} | options
    return model_sensors(series, [len(x)], links, names=names, move_together=move_together, **options)


def system(**options):
    return sparse_network(4000, nodes=8, inputs=1.2, max_lag=2, coupling=0.45, **options)


@pytest.mark.parametrize(
    ("part", "fault", "driver"),
    [
        ("sensor noise", with_noise, 0),
        ("sensor leaks", lambda x: with_leaks(x, 0.2), 0),
        pytest.param("sensor leaks", with_leaks, 0, marks=FALSE_PEAK),
        ("hidden drivers", with_artefacts, 0),
        ("hidden drivers", np.array, 1),
    ],
)
def test_false_links_lose_to_the_right_part(part, fault, driver):
    truth, x, _ = system(driver=driver)
    found, kept = review(fault(x)), np.zeros((8, 8), bool)
    lost = {link for link, (chi_square, *_) in found.disputes.items() if chi_square < 12}
    for source, target, _ in set(map(tuple, EVERY_LINK)) - lost:
        kept[source, target] = True
    assert found.status == "fitted"
    assert (kept != truth).sum() <= 1
    assert np.mean([named == part for _, named, _ in found.disputes.values()]) > 0.5


def test_a_clean_recording_stops_at_the_screen():
    x = lfilter([1], [1, -0.7], np.random.default_rng(0).normal(size=(3000, 8)), axis=0)
    x[1:, 1] += 0.01 * x[:-1, 0]
    assert review(x, [(0, 1, 1)], move_together=False).status == "not needed"
    assert review(with_noise(x, 0.7), [(0, 1, 1)], move_together=False).status == "fitted"


def test_it_has_no_say_on_a_mixture_of_independent_rhythms():
    rng, places = np.random.default_rng(0), np.arange(8)
    sources = [
        lfilter([1], [1, -1.6 * np.cos(w), 0.64], rng.normal(size=4000)) for w in rng.uniform(0.2, 1, 8)
    ]
    found = review(np.transpose(sources) @ 0.3 ** abs(places - places[:, None]))
    assert found.status == "did not fit" and not found.disputes and not found.tables


def test_what_it_cannot_model_is_said():
    x = with_leaks(system().series)
    assert review(x[:200]).status == review(x, rows=np.arange(len(x)) < 200).status == "too little data"
    assert review(x, parts=[]).status == "not tried"
    assert review(x - x.mean(axis=1, keepdims=True)).status == "did not fit"


def test_links_that_do_not_fit_are_not_said_to_explain_residuals_that_move_together():
    x = lfilter([1, 1, 1], [1], system().series, axis=0)
    assert review(x).status == "did not fit"
    assert review(x, move_together=False).status == "not needed"


def test_a_part_can_be_left_out():
    found = review(with_leaks(system().series), parts=set(PARTS) - {"sensor leaks"})
    assert "sensor leaks" not in [part for _, part, _ in found.disputes.values()]


def test_the_search_stops_at_its_budget(monkeypatch):
    x, spent = with_leaks(system().series, 0.2), []
    monkeypatch.setattr("effconn.sensors.review.MOST_STEPS", 3)
    monkeypatch.setattr(fit, "StateSpace", lambda *given: spent.append(given) or StateSpace(*given))
    assert review(x).status == "did not fit"
    assert 3 <= len(spent) < 20  # The others are the starts.
