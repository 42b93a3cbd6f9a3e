"""Step 2: accounts of a recording, less what the clock or the trials explain. None knows of any link."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from effconn.inference import constants
from effconn.inference.deterministic import Deterministic
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import BASELINES, CYCLES, EVOKED, SHIFTS, TREND
from effconn.inference.weights import Shocks
from effconn.linear.autoregression import autoregressions
from effconn.linear.blocks import less_means

MOST_DISPERSION = 30  # so that a level to this power is still a float


class Account(NamedTuple):
    """A version of the recording, with a name and a price."""

    names: tuple[str, ...]  # what it allows for; nothing, if it is as recorded
    x: np.ndarray  # (reading, sample), with each gap at the latest value
    known: np.ndarray  # further series that every target is conditioned on, in the same sample
    price: np.ndarray  # what each reading must gain, in χ², for it to be the likelier
    dispersion: np.ndarray  # how many times the usual χ² chance gives each, if it lacks weights that it needs
    spent: int = 0  # the coefficients that were fitted to each reading
    weights: np.ndarray | float = 1  # of each sample
    periods: tuple[float, ...] = ()  # of the cycles that it lacks, in samples

    def less(self, names: Sequence[str], x: np.ndarray, spent: int, price: Any) -> "Account":
        """With more taken out."""
        names = tuple(dict.fromkeys([*self.names, *names]))
        return self._replace(names=names, x=x, spent=self.spent + spent, price=self.price + price)


def accounts_of(data: Prepared) -> list[Account]:
    """The recording as it is; then less what its trials share; then also less each kind of term that shows.

    A clean one has only the first.
    """
    x, blocks = data.held(data.x), []
    recorded = plain = Account((), x, x[:0], np.zeros(len(x)), np.ones(len(x)))
    # A time course takes two trials to tell.
    shared_age = data.age.clip(0, np.sort(data.lengths)[-2:][0])
    for name, labels, test in [(BASELINES, data.trial, _levels_differ), (EVOKED, shared_age, _is_evoked)]:
        if name in data.safeguards and len(data.lengths) > 1 and test(data, plain.x, labels):
            blocks.append(labels)
            # They have passed their test, so these means cost nothing.
            plain = plain.less([name], data.net_of(blocks, plain.x), labels.max(), 0)

    accounts, shocks = [plain], Shocks(data, plain.x)
    is_wanted = not {TREND, CYCLES, SHIFTS}.isdisjoint(data.safeguards)
    for by_trial in (False, True)[: len(data.lengths) * is_wanted]:
        search = Deterministic(data, plain.x, shocks, blocks, by_trial)
        kinds = {term.kind for term in search.terms}
        # A kind that suits some nodes may be another's signal, as a step is to a thermostat.
        choices = [[term for term in search.terms if term.kind != kind] for kind in ["", *sorted(kinds)]]
        for terms in filter(None, choices):
            spent = search.blocks * sum(len(term.columns) for term in terms)
            # A node pays for each place or frequency that it chose, and less for others' choices, or for
            # a fit to each trial. What chance gains scatters as the root of the blocks.
            chosen = [term.chooser for term in terms if term.kind != TREND]
            borrowed = constants.LOCATED / 2 if by_trial else constants.BORROWED * bool(chosen)
            located = search.blocks**0.5 * np.maximum(constants.LOCATED * sum(chosen), borrowed)
            account = plain.less(
                [BASELINES] * by_trial + sorted({term.kind for term in terms}),
                search.less(terms, plain.x),
                spent,
                located + spent * search.inflation,  # Each coefficient pays what chance gains.
            )
            accounts.append(
                account._replace(periods=tuple(term.period * data.step for term in terms if term.period))
            )
    if data.needs.linear:
        # All share the weights of the one with the smallest shocks, so that none wins by its weights alone.
        each = chain([shocks], (Shocks(data, account.x) for account in accounts[1:]))
        smallest = min(each, key=lambda own: np.log(own.values.var(axis=1) + 1e-300).sum())
        weights, names, excess = smallest.weights(plain.x)
        accounts = [account._replace(names=(*account.names, *names), weights=weights) for account in accounts]
        if names:  # White's factor, for a source whose size is the shared one.
            squares, sizes, factors = shocks.values**2 + 1e-300, smallest.scale[0] ** 2, np.ones(len(x))
            factors[data.predicted] = squares @ sizes / squares.sum(axis=1) / sizes.mean()
            dispersion = factors.clip(1, MOST_DISPERSION)
            recorded = recorded._replace(dispersion=dispersion, price=recorded.price + excess)
    return [recorded, *accounts] if accounts[0].names else accounts


def _levels_differ(data: Prepared, x: np.ndarray, trial: np.ndarray) -> bool:
    """Whether the trials' means vary more than the persistence φ within them explains: (1 + φ) / (1 - φ)."""
    within = data.net_of([trial], x)[data.predicted]
    memory = autoregressions(within, data.lengths, 1).partial[:, 1].clip(0)
    return _differ(x[data.predicted], within, trial, (1 + memory) / (1 - memory))


def _is_evoked(data: Prepared, x: np.ndarray, age: np.ndarray) -> bool:
    """Whether the shocks have a mean that depends on the time within the trial."""
    shocks = data.shocks(x)[0]
    return _differ(shocks, less_means(shocks, age), age, 1)


def _differ(whole: np.ndarray, within: np.ndarray, labels: np.ndarray, inflation: np.ndarray | float) -> bool:
    """Fisher's analysis of variance, for any one of the rows."""
    spent, free = max(labels.max(), 1), max(len(labels) - labels.max() - 1, 1)
    ratio = (whole.var(axis=1) / (within.var(axis=1) + 1e-300) - 1) * free / spent / inflation
    return special.fdtrc(spent, free, ratio.max()) < constants.ACCOUNT_LEVEL / len(whole)
