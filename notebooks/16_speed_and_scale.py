# %% [markdown]
# # 16. Appendix: speed and scale
#
# Previous: [15. Your own data](15_your_own_data.ipynb)
#
# A thousand nodes at five lags make five million possible links, and each needs a regression of its own. If each took a millisecond, one round of the search would take over an hour. **How large a network can you afford?**
#
# Speed changes how you work. If a network takes a moment, you can try another lag limit, or test the method on a hundred simulations of your own experiment. Here we rebuild the three ideas that make `ec.infer` fast, race it against two other tools, and see how its cost grows. You need the search from [chapter 2](02_greedy_algorithm.ipynb) and the estimators from [chapter 7](07_continuous_signals.ipynb).
#
# The run is small by default. `make bench` runs it at full size, and the manual has [those figures](../docs/performance.md).

# %% tags=["parameters"]
full = False  # True sets every size to that of the manual's benchmark
nodes = 10  # in each linear network; at least 4
samples = 1000  # N, the length of each linear recording
noise = 0.5  # the error of the race's noisy sensors, in standard deviations of each node
networks = 2  # behind each row of the race
seed = 0

# %%
import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from dask.distributed import Client
from scipy import stats
from statsmodels.tsa.api import VAR
from threadpoolctl import ThreadpoolController
from tigramite.data_processing import DataFrame
from tigramite.independence_tests import gsquared, parcorr
from tigramite.pcmci import PCMCI

import effconn as ec
from effconn.simulate import boolean_network, logistic_network, lorenz96, sparse_network, with_noise

ec.book.begin()
rng = np.random.default_rng(seed)

# %%
if full:
    nodes, samples, networks = 40, 1000, 5
print(f"{networks} networks of {nodes} nodes and {samples} samples; noise {noise}, seed {seed}")

# %% [markdown]
# ## A fair stopwatch
#
# A processor has several *cores*, each of which can work on its own. We allow only one, and count only the time that it spends on our work. So neither a busy computer nor a second core can tilt a comparison much. Your times will differ from the stored ones, and the ratios should differ less.

# %%
cores = ThreadpoolController()


def timed(work, *arguments):
    """The result of `work(*arguments)`, and its seconds of processor time."""
    with cores.limit(limits=1):
        start = time.process_time()
        return work(*arguments), max(time.process_time() - start, 1e-6)


def show(seconds):
    """A time, in a unit that suits it."""
    return f"{seconds:.1f} s" if seconds >= 0.999 else f"{1000 * seconds:.3g} ms"


# %% [markdown]
# ## Why it is fast
#
# Each round of the search asks the same question: *given this target and these conditions, what does each of these many candidates add?* Answer for one candidate at a time, and you repeat nearly all the work. Each estimator has its own way to do the shared part once.
#
# ### One covariance matrix
#
# Start with the Gaussian estimator, on a random linear network of 30 nodes. We lay the recording out as a table, with a column for each node now and one for each node a step ago.

# %%
lessons = np.random.default_rng([seed, 1])  # This section has its own random numbers.
system = sparse_network(10 * samples, nodes=30, max_lag=1, rng=lessons)
table = np.hstack([system.series[1:], system.series[:-1]])
question = 0, [30], np.arange(31, 60)  # the columns of the target, its conditions and the candidates

# %% [markdown]
# The question is what each other node's past adds to node 0's own. The plain way to answer is a regression for each candidate, which reads every sample again.


# %%
def one_by_one(table, target, conditions, candidates):
    """Each candidate's bits, from how much it shrinks the sum of squared residuals."""

    def squares(columns):
        known = np.column_stack([table[:, columns], np.ones(len(table))])
        return np.linalg.lstsq(known, table[:, target])[1][0]

    return np.log2(squares(conditions) / np.array([squares([*conditions, c]) for c in candidates])) / 2


# %% [markdown]
# But a regression needs the data only through covariances. Write $C_{ab}$ for that of two columns, so that $C_{aa}$ is a variance. Compute the **covariance matrix** of all of them once.
#
# To condition on a column $z$, we would replace each column by its residual. The covariances of those residuals follow from the old ones, with no need for the samples:
#
# $$C_{ab \mid z} = C_{ab} - \frac{C_{az}\, C_{zb}}{C_{zz}}.$$
#
# What is left gives each candidate's partial correlation $r$ with the target. The candidate removes the share $r^2$ of the remaining variance, and leaves $1 - r^2$. By chapter 2's formula, that is $-\tfrac12 \log_2 (1 - r^2)$ bits.


# %%
def all_at_once(C, target, conditions, candidates):
    """The same bits, from the covariance matrix alone."""
    for z in conditions:
        C = C - np.outer(C[:, z], C[z]) / C[z, z]
    r_squared = C[target, candidates] ** 2 / (C[target, target] * C.diagonal()[candidates])
    return -np.log2(1 - r_squared) / 2


# %%
C, once = timed(np.cov, table.T)
(by_regression, slow), (by_matrix, fast) = (
    timed(one_by_one, table, *question),
    timed(all_at_once, C, *question),
)
print("The same bits:", np.allclose(by_regression, by_matrix))
print(f"One round is {slow / fast:.0f}× faster. The matrix took {show(once)}, once.")

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), width_ratios=[1, 1.7])
left.spy(system.truth, origin="upper").axes.xaxis.set_label_position("top")
left.set(title="the wiring: a square is a link", xlabel="target", ylabel="source")
right.bar(range(1, 30), by_matrix, color=ec.plot.COLORS["gaussian"], label="from the matrix")
sources = np.flatnonzero(system.truth[1:, 0])
right.plot(sources + 1, by_matrix[sources], "v", color="black", mfc="white", ms=8, label="a true source")
right.set(title="one round of the search for node 0", xlabel="candidate", ylabel="transfer entropy (bits)")
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# The true sources stand out, and a few others ride on them until the next rounds condition them away. The cost of a round no longer depends on the length of the recording, and every round of every target shares the one matrix.
#
# ### Shuffling without a shuffle
#
# The discrete estimator sorts the samples once, by the state of the conditions and the target. It can then count each candidate in a single pass. Its real expense would be the test, with a thousand shuffles for each candidate.
#
# But a shuffle matters only through the table of counts that it leaves. For two on-off nodes, one number fixes that table: how often both are on. A shuffle deals the source's ones out among the samples like cards. The number that land where the target is on has a known law, the *hypergeometric distribution*. So we can draw that number directly.


# %%
def by_shuffling(source, target, count=1000):
    """How often both are on, in each of many shuffles of the source."""
    return np.array([lessons.permutation(source) @ target for _ in range(count)])


def by_drawing(source, target, count=1000):
    """The same, drawn directly: a hand of `target.sum()` cards from the source's ones and zeros."""
    return lessons.hypergeometric(source.sum(), len(source) - source.sum(), target.sum(), size=count)


# %%
coins = lessons.integers(2, size=(2, 10 * samples))
(shuffled, slow), (drawn, fast) = timed(by_shuffling, *coins), timed(by_drawing, *coins)
print(f"Drawing is {slow / fast:.0f}× faster.")

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(6, 2.6))
_, edges, _ = ax.hist(
    shuffled, np.arange(shuffled.min(), shuffled.max() + 8, 8), color="0.75", label="shuffled"
)
ax.hist(drawn, edges, histtype="step", color=ec.plot.COLORS["discrete"], linewidth=2, label="drawn")
ax.set(xlabel="samples in which both are on", ylabel="surrogates")
ax.legend()
plt.show()

# %% [markdown]
# The two null distributions differ only by the luck of a thousand draws. `ec.greedy` makes its shuffled surrogates in this way, filling a larger table one cell at a time. `infer` uses chapter 2's χ² formula, and draws nothing. That makes it affordable to try *pairs* of sources.
#
# ### Neighbours found once
#
# The kernel and KSG estimators count each sample's neighbours. Two samples are neighbours if they are close in *every* coordinate. So if they are far apart in the conditions, no candidate can make them neighbours. We can list the pairs that are close in the conditions once, and look only at those for each candidate.


# %%
def near(column, radius=0.1):
    """Whether each two samples are close in this column."""
    return abs(column[:, None] - column) < radius


def from_all_pairs(condition, candidates):
    """For each candidate, the number of pairs of samples that are close in it and in the condition."""
    close = near(condition)
    return [(close & near(column)).sum() for column in candidates]


def from_short_list(condition, candidates, radius=0.1):
    """The same, looking only at the pairs that are close in the condition."""
    i, j = np.nonzero(near(condition, radius))
    return [(abs(column[i] - column[j]) < radius).sum() for column in candidates]


# %%
columns = table[:samples, 30], table[:samples, 31:].T
(every, slow), (listed, fast) = timed(from_all_pairs, *columns), timed(from_short_list, *columns)
print(f"The same counts: {every == listed}. The list holds {near(columns[0]).mean():.0%} of the pairs.")
print(f"It is {slow / fast:.0f}× faster.")

# %% [markdown]
# The library doesn't look at every pair even to make the list. It sorts the samples into nested boxes, called a *k-d tree*, and opens only the boxes nearby. The list then serves every candidate and every surrogate.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells. They run only at the default parameters.
at_defaults = (full, nodes, samples, noise, networks, seed) == (False, 10, 1000, 0.5, 2, 0)
if at_defaults:
    assert np.allclose(by_regression, by_matrix) and every == listed
    assert np.isclose(by_matrix[0], ec.transfer_entropy(system.series, 1, 0))
    assert stats.ks_2samp(shuffled, drawn).pvalue > 0.001

# %% [markdown]
# ## The peers
#
# How do two established tools, our *peers*, compare?
#
# - *PCMCI*, which chapter 13 builds, is from the tigramite package. It first narrows down each node's sources. It then tests each link given the sources of both its ends.
# - A *VAR*, or vector autoregression, from statsmodels, doesn't search at all. It regresses each node on every lag of every node at once, as in [chapter 8](08_false_links.ipynb).
#
# Raw p-values would drown the peers in false links, so we correct them much as `infer` does. First each pair needs one p-value. PCMCI gives one for each lag, so take the smallest. Turn it into the chance that any of the lags would do so well by luck, which is *Šidák's correction*. Then apply Benjamini and Hochberg's rule to the pairs, at 5%.


# %%
def decide(p):
    """The links to report, from p[source, target, lag]."""
    pairs, reported = ~np.eye(len(p), dtype=bool), np.zeros(p.shape[:2], bool)
    best = 1 - (1 - p.min(axis=2)) ** p.shape[2]
    reported[pairs] = stats.false_discovery_control(best[pairs]) <= 0.05
    return reported


# %% [markdown]
# A VAR has a better way. Neighbouring lags of a source are alike, so each can stand in for the others, and none looks needed alone. The usual *F test* asks whether all of a source's coefficients $b$ are zero together. With $L$ lags, and $V$ for the covariance matrix of the errors in those $L$ coefficients, $F = b^\top V^{-1} b / L$.


# %%
def f_tests(fit):
    """F[source, target] of a fitted VAR, whose columns are a constant and then the nodes, lag by lag."""
    inverse, F = np.linalg.inv(fit.endog_lagged.T @ fit.endog_lagged), []
    for source in range(fit.neqs):
        own = slice(1 + source, None, fit.neqs)
        b = fit.params[own]
        F.append((b * np.linalg.solve(inverse[own, own], b)).sum(axis=0))
    return np.array(F) / fit.sigma_u.diagonal() / fit.k_ar


# %% [markdown]
# Every method is told the longest lag. PCMCI also gets a test for the kind of data: partial correlation for numbers, chapter 2's χ² test for states, and nearest neighbours for chaos. The first is *linear*, as the VAR is, while `infer` also tries squares and products of its sources. That costs `infer` time on a linear system, and gives it an edge where products matter.
#
# Tigramite finds each partial correlation by two regressions. We know a quicker way, so it is only fair to lend it. The inverse of a covariance matrix holds the same number.


# %%
class QuickParCorr(parcorr.ParCorr):
    """Tigramite's test by partial correlation, with no regressions."""

    def get_dependence_measure(self, array, xyz, data_type=None):
        """The partial correlation of the first two rows, given the rest."""
        inverse = np.linalg.inv(np.cov(array))
        return -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])


# %%
TESTS = {"gaussian": parcorr.ParCorr, "discrete": gsquared.Gsquared}
if full:
    from tigramite.independence_tests.cmiknn import CMIknn

    # Chaos has fine detail, so few neighbours; and no autocorrelation, so it is shuffled sample by sample.
    TESTS["ksg"] = partial(CMIknn, knn=10, sig_samples=200, sig_blocklength=1, workers=1, seed=seed)


# %%
def pcmci(x, lags, kind, tests=TESTS, **options):
    """The [source, target] matrix of the links that PCMCI reports."""
    found = PCMCI(DataFrame(x), tests[kind]()).run_pcmci(tau_min=1, tau_max=lags, pc_alpha=0.05, **options)
    return decide(found["p_matrix"][:, :, 1:])


def var(x, lags, kind):
    """The same for a VAR, which treats every kind of data alike."""
    fit = VAR(x.astype(float)).fit(lags)
    return decide(stats.f.sf(f_tests(fit), lags, fit.df_resid)[:, :, None])


def infer(x, lags, kind):
    """The same for `ec.infer`, on one core."""
    estimator = "ksg" if kind == "ksg" else "auto"
    return ec.infer(x, max_lag=lags, estimator=estimator, n_jobs=1).adjacency.to_numpy()


# %% [markdown]
# PCMCI runs three times. Conditioning on the *source's* own sources, as it does by default, guards against autocorrelation but costs power. With `max_conds_px=0` it leaves them out, and we call that *lean PCMCI*. *Quick PCMCI* is the lean one with our quicker partial correlation. Each method gets a small warm-up, so that we don't time the loading of its code.

# %%
lean = partial(pcmci, max_conds_px=0)
quick = partial(lean, tests=TESTS | {"gaussian": QuickParCorr})
METHODS = {"infer": infer, "PCMCI": pcmci, "lean PCMCI": lean, "quick PCMCI": quick, "VAR": var}
warm_up = sparse_network(60, nodes=2, inputs=1).series
for kind in TESTS:
    for method in METHODS.values():
        method((warm_up > 0).astype(int) if kind == "discrete" else warm_up, 1, kind)

# %% [markdown]
# ## The race
#
# We race on six kinds of system.
#
# | System | What it is |
# |---|---|
# | sparse | A linear network in which each node has about three sources, at lags up to 5 |
# | dense | Each node listens a little to half of the others. That is hard for a search that adds one source at a time |
# | Boolean | The on-off network of [chapter 3](03_boolean_networks.ipynb) |
# | seasonal | A sparse network with the same wave added to every node, each at its own delay |
# | Lorenz-96 | A toy model of the weather. The nodes form a ring, and each is pushed by *products* of its neighbours |
# | noisy sensors | A linear network, with an error added to every reading |
#
# The full run adds the chaotic logistic maps of chapter 7, for which PCMCI's test is too slow to wait for here.


# %%
def linear(**options):
    """The wiring and the series of a random linear network."""
    return sparse_network(samples, **{"nodes": nodes, "rng": rng} | options)[:2]


def seasonal():
    """The same, under a wave that repeats about every 13 samples."""
    truth, x = linear()
    return truth, x + 2 * np.sin(np.arange(samples)[:, None] / 2 + rng.uniform(0, 7, nodes))


def noisy():
    """A sparser one, seen through noisy sensors."""
    truth, x = linear(nodes=few, inputs=1.5, max_lag=2)
    return truth, with_noise(x, noise, rng=rng)


# %%
few = min(nodes, 10)
SYSTEMS = {  # how to make one, its longest lag, and the kind of test that suits it
    "sparse": (linear, 5, "gaussian"),
    "dense": (partial(linear, nodes=few, inputs=few / 2, max_lag=1, memory=0.1, coupling=0.6), 1, "gaussian"),
    "Boolean": (lambda: boolean_network(400, nodes=2 * few, links=4 * few, rng=rng)[:2], 1, "discrete"),
    "seasonal": (seasonal, 5, "gaussian"),
    "Lorenz-96": (lambda: lorenz96(samples // 2, nodes=few, rng=rng), 2, "gaussian"),
    "noisy sensors": (noisy, 2, "gaussian"),
}
if full:
    SYSTEMS["chaotic"] = lambda: logistic_network(500, nodes=4, max_lag=1, rng=rng)[:2], 1, "ksg"
cases = {
    name: [make() for _ in range(2 if kind == "ksg" else networks)]
    for name, (make, _, kind) in SYSTEMS.items()
}

# %% tags=["hide-input"]
_, axes = plt.subplots(2, len(cases), figsize=(1.75 * len(cases), 3.2), height_ratios=[1.6, 1])
for (top, bottom), (name, [(truth, x), *_]) in zip(axes.T, cases.items()):
    top.imshow(truth, cmap="Greys")
    top.set(title=name, xlabel="target", xticks=[], yticks=[], frame_on=True)
    top.spines[:].set_visible(True)
    bottom.plot(x[:60, 0], color="0.2", linewidth=0.9)
    bottom.set(xlabel="time (samples)", yticks=[])
axes[0, 0].set_ylabel("source")
axes[1, 0].set_ylabel("node 0")
plt.show()

# %% [markdown]
# That is one network of each kind, with a black square for each link, above the start of one node's series. Speed is worthless if the answer is wrong, so we look at the errors first.


# %%
def race(system):
    """A row for each method on each network: its shares of links found and of false reports, and its time."""
    _, lags, kind = SYSTEMS[system]
    for name, method in METHODS.items():
        if method is quick and kind != "gaussian":  # The other tests have no quicker form here.
            continue
        for truth, x in cases[system]:
            reported, seconds = timed(method, x, lags, kind)
            errors = ec.evaluate.errors(truth, reported)
            yield system, name, errors.recall, errors.fdr, seconds


# %%
rows = [row for system in SYSTEMS for row in race(system)]
results = pd.DataFrame(rows, columns=["system", "method", "found", "false", "seconds"])
results = results.groupby(["system", "method"], sort=False)
shares = results[["found", "false"]].mean()
shares.drop("quick PCMCI", level="method").round(2).set_axis(["true links found", "false reports"], axis=1)

# %% [markdown]
# The columns are the share of the true links that were found, and the share of the reported links that are false. Each row rests on two networks, so read only the large gaps. The manual's run has five. Quick PCMCI has no row, since its answers are lean PCMCI's.
#
# - On the *sparse*, *dense* and *noisy* networks there is little to choose between `infer` and lean PCMCI. On the sparse one the default PCMCI finds less, because conditioning on the source's own past removes part of the signal. The VAR finds more than that, but less than `infer`: it spreads its test over five lags, of which only one acts.
# - On the *Boolean* networks and *Lorenz-96*, `infer` finds more. The peers try no pairs of sources, so they miss rules that work like XOR, and a linear test sees no products. But on both, `infer` too reports more than its 5% of false links here.
# - Under a *season*, lean PCMCI and the VAR find about as many true links as `infer`. But they take the season for wiring too: half of lean PCMCI's reports are false, and a quarter of the VAR's. Exercise 4 mends that for PCMCI.
#
# On Lorenz-96 the contest is uneven: `infer` gets products, and the peers get a linear test. PCMCI's nearest-neighbour test can see products, but takes minutes here. So let's level the field the other way. With `estimator="gaussian"`, `infer` is linear too.

# %%
straight = [
    ec.evaluate.errors(truth, ec.infer(x, max_lag=2, estimator="gaussian").adjacency.to_numpy())
    for truth, x in cases["Lorenz-96"]
]
straight_found, straight_false = np.mean([(each.recall, each.fdr) for each in straight], axis=0)
print(f"No products: {straight_found:.2f} of the links found, {straight_false:.2f} of the reports false.")

# %% [markdown]
# Now it finds fewer of the links than any peer, though fewer of its reports are false. So its lead on Lorenz-96 comes from the products, and not from a better search.
#
# Now the times.

# %% tags=["hide-input", "nbval-ignore-output"]
COLORS = {name: ec.plot.COLORS[key] for name, key in zip(METHODS, ["infer", *["pcmci"] * 3, "granger"])}
seconds = results.seconds.median().unstack().loc[list(SYSTEMS), list(METHODS)]
ax = seconds.plot.barh(color=COLORS, logx=True, width=0.8, figsize=(7, 6.6), legend=False, edgecolor="white")
plt.setp(ax.containers[2].patches, hatch="////")
plt.setp(ax.containers[3].patches, hatch="xxxx")
for bars, name in zip(ax.containers, METHODS):
    ax.bar_label(bars, seconds[name].map(show, na_action="ignore").fillna(""), padding=3, fontsize=8)
ax.set(xlabel="processor time for one network (s)", ylabel="", xmargin=0.1, ylim=(len(seconds) - 0.5, -0.5))
ax.legend(ncols=5, loc="lower center", bbox_to_anchor=(0.5, 1))
plt.show()
for name, row in seconds.iterrows():
    print(f"{name}:", ", ".join(f"{method} {show(value)}" for method, value in row.dropna().items()))
    lead = row.filter(like="PCMCI").min() / row.infer
    verdict = f"{lead:.1f}× faster" if lead > 1 else f"{1 / lead:.1f}× slower"
    print(f"    infer is {verdict} than the quickest PCMCI.")

# %% [markdown]
# The axis is logarithmic. The quicker test takes a good part off PCMCI's time, and `infer` is still well ahead of it on most systems. Lorenz-96, with its many products, costs `infer` the most, and there the two are close. The VAR is one big regression, and at these sizes it is the quickest of all.
#
# ### Where the peers win
#
# If your data is linear, stationary and long for its number of nodes, a VAR does as well, as on the dense network. It stops being an option when the nodes times the lags approach the samples, because it has that many coefficients to fit for each node.
#
# PCMCI's relative, PCMCI+, also looks for links that act *within* one sample, and is bolder about their direction. Here the wiring is 0 → 2 ← 1, with no delay at all.

# %%
x = rng.standard_normal((samples, 3))
x[:, 2] += x[:, 0] + x[:, 1]
graph = PCMCI(DataFrame(x), parcorr.ParCorr()).run_pcmciplus(tau_max=1, pc_alpha=0.01)["graph"]
print(f"PCMCI+: 0 {graph[0, 2, 0]} 2 and 1 {graph[1, 2, 0]} 2")

# %%
same_time = ec.infer(x, fdr=0.01).same_time
same_time[["source", "target", "oriented"]]

# %% [markdown]
# Both find the two pairs, but `infer` leaves them not `oriented`, which means that it gives no direction. PCMCI+ gets the directions right: if 2 drove either of the others, then 0 and 1 would be correlated, and they aren't. That leaves both arrows pointing into 2, provided that there is no unrecorded confounder. `infer` does not assume that, and here a confounder for each pair would fit just as well. [Chapter 9](09_what_the_sensors_add.ipynb) compares the two on imperfect sensors.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    found, false = shares.found.unstack(), shares.false.unstack()
    lead = found.infer - found.drop(columns="infer").max(axis=1)
    assert (abs(found.infer - found["lean PCMCI"])[["sparse", "dense", "noisy sensors"]] < 0.1).all()
    assert found.PCMCI["sparse"] < found.VAR["sparse"] < found.loc["sparse", ["infer", "lean PCMCI"]].min()
    assert lead[["Boolean", "Lorenz-96"]].min() > 0.15
    assert (abs(found.loc["seasonal", ["lean PCMCI", "VAR"]] - found.infer["seasonal"]) < 0.1).all()
    assert abs(false.VAR["seasonal"] - 0.25) < 0.05 and false.infer[["Boolean", "Lorenz-96"]].min() > 0.05
    assert straight_found < found.loc["Lorenz-96"].min()
    assert straight_false < false.loc["Lorenz-96"].drop("infer").min()
    assert round(false.loc["seasonal", "lean PCMCI"], 1) == 0.5 and false.infer["seasonal"] < 0.15
    assert found.VAR["dense"] > found.infer["dense"] - 0.05
    assert found["quick PCMCI"].dropna().equals(found["lean PCMCI"].drop("Boolean"))
    assert false["quick PCMCI"].dropna().equals(false["lean PCMCI"].drop("Boolean"))
    fit = VAR(cases["sparse"][0][1]).fit(5)
    assert np.isclose(f_tests(fit)[1, 0], fit.test_causality(0, 1).test_statistic)
    assert graph[0, 2, 0] == graph[1, 2, 0] == "-->" and same_time.oriented.tolist() == [False, False]

# %% [markdown]
# ## How the cost grows
#
# Now `infer` alone, on more nodes and on longer recordings. For KSG we use the logistic maps.


# %%
def cost(kind, length, size):
    """The seconds that `infer` takes with five lags, as the median over three new networks."""
    simulate = logistic_network if kind == "ksg" else sparse_network
    draws = (simulate(length, nodes=size, rng=rng).series for _ in range(3))
    return np.median([timed(infer, series, 5, kind)[1] for series in draws])


# %%
sizes = [10, 30, 100, 300, 1000] if full else [nodes, 3 * nodes, 9 * nodes]
lengths = [1000, 10_000, 100_000] if full else [samples, 3 * samples, 9 * samples]
length = 10_000 if full else 2 * samples
infer(warm_up, 1, "ksg")
by_nodes = pd.Series({size: cost("gaussian", length, size) for size in sizes})
by_length = pd.Series({n: cost("gaussian", n, nodes) for n in lengths})
by_neighbours = pd.Series({n // 4: cost("ksg", n // 4, 4) for n in lengths})

# %% tags=["hide-input", "nbval-ignore-output"]
_, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.5))
for ax, times, kind, label in [
    (left, by_nodes, "gaussian", f"Gaussian, {length:,} samples"),
    (right, by_length, "gaussian", f"Gaussian, {nodes} nodes"),
    (right, by_neighbours, "ksg", "KSG, 4 nodes"),
]:
    ax.loglog(times, "o-", color=ec.plot.COLORS[kind], label=label)
    ax.loglog(times.index, times.iloc[0] * times.index / times.index[0], "--", color="0.6", linewidth=1)
    ax.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    print(f"{label}:", ", ".join(f"{size:,} in {show(value)}" for size, value in times.items()))
    ax.yaxis.set(major_formatter="{x:g}", minor_formatter="", major_locator=plt.LogLocator(subs=(1, 3)))
    ax.xaxis.set(major_formatter="{x:,g}", minor_formatter="", major_locator=plt.LogLocator(subs=(1, 3)))
left.set(xlabel="nodes", ylabel="processor time (s)")
right.set(xlabel="samples", ylabel="processor time (s)")
plt.show()

# %% [markdown]
# Both axes are logarithmic, and each dashed line shows a cost that is proportional to the size.
#
# The number of possible links grows with the *square* of the nodes, yet here the time stays near the dashed line. Each target has a fixed cost, and its candidates are so cheap that they show only in larger networks. A longer recording costs the Gaussian estimator less than in proportion, since only the matrix and the safeguards read it.
#
# KSG is far dearer, even on fewer nodes. It must visit every sample in every round, and a longer recording also gives each sample more neighbours to sift. So past 10,000 samples, `infer` averages over only that many.
#
# ## The first call
#
# The inner loops are written in Python, and the numba package *compiles* them, or turns them into machine code. That happens the first time that each is used, and the result is kept on disk. So a new Python need only load it. The full run also times a Python that starts with nothing compiled.


# %%
def start_python(**environment):
    """How long a new Python takes to import the library and infer a small network."""
    program = "import effconn as ec; ec.infer(ec.simulate.sparse_network(500).series)"
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], env=os.environ | environment, check=True)
    return show(time.perf_counter() - start)


# %%
if full:
    with tempfile.TemporaryDirectory() as empty:
        print("The very first run, imports included:", start_python(NUMBA_CACHE_DIR=empty))
print("Any later run, imports included:", start_python())

# %% [markdown]
# You wait for the compiler once after installing, and again the first time that you use another estimator. For one small network, once, the peers may well finish first.
#
# ## More cores, and a cluster
#
# Each target has its own search and its own random numbers. So the targets can run anywhere, in any order, with the same result. By default your other cores join in once the work has lasted a moment.
#
# A *cluster* is a set of computers that share a job, and the Dask package hands the work out to them. Here we start a stand-in with two workers, inside this Python. For a real cluster, give `Client` its address, and change nothing else.

# %%
x = logistic_network(samples // 2, nodes=4, max_lag=2, rng=rng).series
here = ec.infer(x, estimator="ksg", max_lag=2, n_jobs=1)

# %%
local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
with Client(n_workers=2, threads_per_worker=1, **local), joblib.parallel_config(backend="dask"):
    there = ec.infer(x, estimator="ksg", max_lag=2)
print("The same to the last digit:", there.scores.equals(here.scores) and there.links.equals(here.links))

# %% [markdown]
# A cluster pays when each target is slow, as with KSG on long recordings. For the Gaussian estimator, sending the data usually takes longer than the search.
#
# On any long run, add `cache="some folder"`. Finished targets are saved there, and after an interruption the same call picks up where it stopped. The manual has [the details](../docs/scale.md).
#
# ## Summary
#
# - The speed comes from asking about all the candidates at once: one covariance matrix, tables of counts drawn directly, and one list of neighbours.
# - On linear networks `infer` is about as accurate as PCMCI at its better setting, in a small part of the time, even with PCMCI's test made quicker. With XOR or products it finds more, because it tries terms that the peers' tests here do not. Under a season it finds as much, and reports far fewer false links.
# - A VAR is quicker still, and enough for a long linear recording. PCMCI+ gives a direction to more of the links that have no delay.
# - The first call compiles. After that, targets spread over cores or a cluster without changing the result.
#
# ## Exercises
#
# **1. Where does the VAR give up?** With 20 nodes and 5 lags it fits 101 coefficients for each node. Compare the share of links that it and `infer` find from 120, 200 and 400 samples, when each node has about one strong source.

# %% tags=["hide-cell", "solution"]
# %%solution
# The VAR spends its samples on 101 coefficients, and the search only on the few that it selects.
systems = [sparse_network(400, nodes=20, inputs=1, rng=rng) for _ in range(networks)]
for n in (120, 200, 400):
    for name in ("infer", "VAR"):
        errors = [ec.evaluate.errors(s.truth, METHODS[name](s.series[:n], 5, "gaussian")) for s in systems]
        print(f"N = {n}: {name} finds {np.mean([each.recall for each in errors]):.0%}")

# %% [markdown]
# **2. Will it fit?** The covariance matrix has a row for each node at each lag from 0 to the limit, and 8 bytes an entry. How large is it for 1,000 nodes and 5 lags? And for 20,000 nodes, say the genes of a cell?

# %% tags=["hide-cell", "solution"]
# %%solution
# Work that would not fit in memory is refused before it starts. Lower max_lag, or take fewer nodes.
for size in (1000, 20_000):
    print(f"{size:,} nodes: {8 * (6 * size) ** 2 / 1e9:.1f} GB")

# %% [markdown]
# **3. A whole search from the matrix.** Use `all_at_once` to choose, greedily, the three best sources of node 0 among the lagged columns of `table`. Compare them with the first figure.

# %% tags=["hide-cell", "solution"]
# %%solution
chosen = [30]
for _ in range(3):
    rest = np.setdiff1d(np.arange(30, 60), chosen)
    bits = all_at_once(C, 0, chosen, rest)
    chosen.append(rest[bits.argmax()])
    print(f"node {chosen[-1] - 30} adds {bits.max():.4f} bits")

# %% [markdown]
# **4. Coach the peer.** Someone who knows the season's period can remove it first. Regress each node on a sine and a cosine, and give lean PCMCI the residuals. Do its false links go?

# %% tags=["hide-cell", "solution"]
# %%solution
# Most of them do, and it finds about as many true ones as infer, which had to discover the period.
truth, x = cases["seasonal"][0]
phase = np.arange(samples) / 2
waves = np.column_stack([np.sin(phase), np.cos(phase)])
residuals = x - waves @ np.linalg.lstsq(waves, x)[0]
coached = ec.evaluate.errors(truth, lean(residuals, 5, "gaussian"))
print(f"It finds {coached.recall:.0%} of the links, and {coached.fdr:.0%} of its reports are false.")

# %% tags=["remove-cell", "check"]
# Checks that the text and the solutions agree with their cells.
if at_defaults:
    assert there.scores.equals(here.scores) and there.links.equals(here.links) and len(here.links)
    uncoached = ec.evaluate.errors(truth, infer(x, 5, "gaussian"))
    assert coached.fdr < 0.15 and abs(coached.recall - uncoached.recall) < 0.15

# %% [markdown]
# ### Open problems
#
# These have no solutions here.
#
# - A new sample arrives every second. Keep the covariance matrix up to date without reading the old samples again. Which parts of the search must be redone?
# - The matrix for 20,000 genes won't fit. Keep only each target's hundred most correlated candidates. Which kinds of link will that lose, and how often?
# - `QuickParCorr` still reads the samples for every test. Give it one covariance matrix to share, as `all_at_once` has. How much of `infer`'s lead in time is left?
#
# ## References
#
# The [bibliography](../docs/references.md) has the full entries.
#
# - Runge and colleagues (2019), for PCMCI, and Runge (2020), for PCMCI+. Both are in [tigramite](https://github.com/jakobrunge/tigramite), and the VAR is from [statsmodels](https://www.statsmodels.org).
# - Frisch and Waugh (1933), for taking the conditions out first, and Šidák (1967), for the correction in `decide`.
# - Lorenz (1996), for the ring.
#
# Previous: [15. Your own data](15_your_own_data.ipynb)
