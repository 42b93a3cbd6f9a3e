"""The methods paragraph says what was done, and nothing else."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import effconn as ec
from effconn.analysis.paragraphs import REMOVED


@pytest.fixture
def data():
    values = np.random.default_rng(0).normal(size=(400, 4))
    values[1:, 1] += values[:-1, 0]
    return pd.DataFrame(values, columns=list("abcd"))


def test_a_plain_run_mentions_no_option_that_was_not_used(data):
    text = ec.methods_paragraph(ec.infer(data, max_lag=1, fdr=0.001, estimator="gaussian"))
    for fact in ("4 nodes", "400 samples in 1 trial,", "Granger causality", "up to 1 sample,", "at 0.001"):
        assert fact in text
    assert "Of 12 pairs tested, 1 passed." in text and "at least 399 usable" in text
    assert not [
        word for word in ("left out", "limited", "ruled out", "lags 0 to", "lag²", "Squares") if word in text
    ]


def test_every_restriction_is_stated(data, tmp_path):
    data = data.assign(flat=1.0)
    options = {"targets": ["b", "c"], "forbid": [("a", "b")], "covariates": ["d"], "max_lag": 3, "rng": 7}
    network = ec.infer([data[:200], data[200:]], fdr=0.001, **options)
    text = ec.methods_paragraph(network)
    for fact in ("3 nodes", "2 trials", "seed 7", "left out flat", "targets to b, c", "ruled out a → b"):
        assert fact in text
    assert "d at lags 0 to 3" in text and "Šidák" in text and text.endswith("3 pairs tested, none passed.")
    network.save(tmp_path / "network.json")
    assert ec.methods_paragraph(ec.load(tmp_path / "network.json")) == text


def test_the_estimator_is_given_with_its_options(data):
    text = ec.methods_paragraph(ec.infer(data, estimator=ec.Discrete(bins=3), max_lag=1))
    assert "plug-in estimator), with bins = 3" in text
    assert "plug-in estimator). " in ec.methods_paragraph(ec.infer(data > 0, max_lag=1))


def test_safeguards_that_acted_are_put_in_words(data):
    time = np.arange(len(data))
    data = data.assign(a=data.a + time / 20, c=data.c + 3 * np.sin(time), d=data.d**5)
    network = ec.infer(data)
    acted, text = network.settings["safeguards"], ec.methods_paragraph(network)
    assert {"trend", "cycles", "ranks"} <= set(acted) and "normal scores" in text
    assert {name for name, words in REMOVED.items() if words[:16] in text} == set(acted) & set(REMOVED)
    assert "Squares and products" in text and "1 / lag²" in text
    assert "No other explanation" in ec.methods_paragraph(ec.infer(data, safeguards=False))


def test_a_network_of_format_1_is_described_with_its_own_settings(data):
    network = ec.infer(data, max_lag=2)
    newer = {"lag_weights", "terms", "read_as", "products", "second_opinion", "safeguards_tried", "periods"}
    settings = {key: value for key, value in network.settings.items() if key not in newer}
    old = ec.Network(
        links=network.links, scores=network.scores, settings=settings | {"safeguards": {"noise floor": ["a"]}}
    )
    text = ec.methods_paragraph(old)
    assert "explanations: noise floor" in text and "Squares" not in text and "lag²" not in text
    assert "a(t-1)" in ec.explain(data, "b", old).index


def test_other_methods_are_refused(data):
    with pytest.raises(ValueError, match=r"results of infer, .* not of greedy"):
        ec.methods_paragraph(ec.greedy(data, alpha=0.05, history=1, surrogate="analytic"))


@pytest.mark.parametrize("format_", [1, 2])
def test_a_saved_network_is_not_said_to_have_had_todays_test(format_):
    network = ec.load(Path(__file__).parents[1] / "data" / f"inferred_format_{format_}.json")
    text = ec.methods_paragraph(network)
    assert "false discovery rate" in text and "score test" not in text and "likelihood, we" not in text


def test_the_test_and_any_logs_are_named(data):
    text = ec.methods_paragraph(ec.infer(data.assign(a=np.exp(data.a))))
    assert "logarithms of a" in text and "score test" in text and "time-reversed" in text


def test_cycles_have_their_periods_and_a_failed_assumption_is_owned(data):
    days = pd.date_range("2020-01-01", periods=len(data))
    weekly = data.add(3 * np.sin(2 * np.pi * np.arange(len(data)) / 7), axis=0).set_axis(days)
    text = ec.methods_paragraph(ec.infer(weekly))
    assert (
        re.search(r"cycles \(period: (6\.9\d|7|7\.0\d) days", text)
        and "interval was 1 day" in text
        and "bear out" not in text
    )
    assert "assumptions of the error rate: enough data." in ec.methods_paragraph(ec.infer(data[:60]))


def test_each_study_opens_with_what_it_did(trial):
    trials = [trial(0.4) for _ in range(6)]
    for result, opening in [
        (ec.compare(trials[:3], trials[3:]), "We compared"),
        (
            ec.over_time(trials, width=60, step=60),
            "We followed directed links among 4 nodes through 2 windows",
        ),
        (ec.group(trials), "We inferred directed links among 4 nodes that hold across 6 subjects"),
    ]:
        assert ec.methods_paragraph(result).startswith(opening)
