"""Step 5: where residuals move together the regression's model is wrong, and a link must show more."""

from collections import Counter

import numpy as np

from effconn.estimators.tails import log_chi_square_tail
from effconn.inference.design import Design
from effconn.inference.evidence import arrow_of_time
from effconn.inference.safeguards import FILTERS, REVERSAL, STRONGER, UNRECORDED
from effconn.inference.same_time import SameTime, floor_of
from effconn.inference.table import Table, Test
from effconn.linear.bands import are_unlike
from effconn.linear.scaling import standardised
from effconn.sensors import Findings, model_sensors


def with_sensors(table: Table, design: Design, same_time: SameTime) -> tuple[Table, SameTime, Findings]:
    """Each link's test within a state-space model of the sensors, if one is called for and fits."""
    data = design.data
    recorded = data.is_present[: data.nodes].sum(axis=1)
    is_modelled = np.isfinite(data.unit[: data.nodes]) & (2 * recorded > recorded.max()) & data.needs.linear
    (nodes,) = is_modelled.nonzero()
    lines = {
        number: test
        for number, test in table.passing.items()
        if all(map(is_modelled.item, test.pair))
        and test.fit.design.data is data
        and test.fit.design.terms.factor[test.claim.term] < 0
    }
    place = (is_modelled.cumsum() - 1).item
    links = [(*map(place, test.pair), test.link.lag // data.step) for test in lines.values()]
    series = np.where(data.is_present, design.account.x, np.nan)[nodes]
    allowed = data.study.allowed
    # A forbidden pair is known to be no link. A node that is merely no source, or no target, may have some.
    barred = ~allowed & np.outer(allowed.any(axis=1), allowed.any(axis=0))
    model = model_sensors(
        standardised(series).values,
        data.lengths,
        links,
        rows=data.chosen,
        barred=barred[np.ix_(nodes, nodes)],
        parts=data.safeguards,
        names=np.array(data.study.recording.names, object)[nodes],
        move_together=same_time.move_together,
    )
    if not model.ties:
        return table, same_time, model
    same_time = same_time.net_of(nodes, model.ties)
    # Links stand in for leaks that are too faint for the model, so among leaks they still need an arrow.
    is_explained = ~(same_time.is_tied | model.ties.is_mixed)
    for link, (number, test) in zip(links, lines.items()):
        if link in model.disputes:
            left, part, words = model.disputes[link]
            test = test.raised(log_chi_square_tail(left), [part], f"It can be explained by {words}.")
        lines[number] = test._replace(is_modelled=is_explained[test.pair])
    return table.changed(lines), same_time, model


def with_arrows(table: Table, is_tied: np.ndarray) -> Table:
    """A link must be stronger than in the reversed recording, if its [source, target] `is_tied`.

    So must one whose ends' timing is blurred, by a filter or by a target that is seldom sampled.
    """
    weaker, counts = {}, Counter(test.pair for test in table.passing.values())
    for number, test in table.passing.items():
        if doubts := _doubts(test, is_tied):
            fit = test.fit
            log_p = arrow_of_time(fit.design, fit.target, test.claim, fit.rows, doubts[0] != REVERSAL)
            # It was not chosen for its arrow, so that answers only for the pairs and terms that passed. With
            # the term's own share undone, p is the arrow's × its pair's terms × the pairs / all the pairs,
            # which Benjamini and Hochberg's rule multiplies by all the pairs again.
            log_share = test.log_share + np.log(counts[test.pair] * len(counts) / table.pairs)
            weaker[number] = test.raised(log_p + log_share, doubts[:1])
    return table.changed(weaker)


def _doubts(test: Test, is_tied: np.ndarray) -> list[str]:
    """The safeguards that ask this test for an arrow of time."""
    data, (source, target) = test.fit.design.data, test.pair
    steps = max(data.steps[source], data.steps[target])
    asks = {
        FILTERS: steps > 1 and are_unlike(data.spectra[source], data.spectra[target]),
        UNRECORDED: data.is_seldom_seen[target],
        REVERSAL: (is_tied[test.pair] and not test.is_modelled) or steps > data.step,
    }
    return [name for name in asks if asks[name] and name in data.safeguards and data.needs.linear]


def above_floor(table: Table, is_tied: np.ndarray) -> Table:
    """A link that `is_tied` needs a share of the bits of the strongest link at either end.

    A wrong model's errors grow with the true effects, and do not shrink with more data.
    """
    bits = np.zeros(is_tied.shape)
    for test in table.passing.values():
        bits[test.pair] = max(bits[test.pair], test.link.bits)
    is_tiny = (is_tied | is_tied.T) & (bits < floor_of(bits))
    return table.changed(
        {
            number: test.raised(0, [STRONGER])
            for number, test in table.passing.items()
            if is_tiny[test.pair] and STRONGER in test.fit.design.data.safeguards
        }
    )
