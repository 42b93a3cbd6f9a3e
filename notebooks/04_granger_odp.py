# %% [markdown]
# # 4. Granger causality and the ODP
#
# Previous: [3. Boolean networks](03_boolean_networks.ipynb) · Next: [5. Continuous signals](05_continuous_signals.ipynb)
#
# You have filmed fifty neurons, and the dye faded after fifty frames. Which neuron drives which? There are 2,450 ordered pairs to ask about, and hardly enough data to ask about one.
#
# Harima, Oba and Ishii had an appealing thought: **the number of questions might be a help**. Links in one network tend to resemble each other, so the clear ones can teach us what to look for in the faint ones. They applied Storey's *optimal discovery procedure* to the oldest test for a directed link, Granger's.
#
# In this chapter we build Granger's test and find that we have met it before. We see why tests can help one another, and rerun the paper's experiment. Only part of its result holds up, and the reasons lead to a method that does better. You need least squares, and transfer entropy and the greedy search from chapters 1 and 2.

# %% tags=["parameters"]
copies = 10  # of the five-node network; the sweep over sizes goes to four more
length = 50  # N, the samples in a recording
order = 3  # the lags of each node in a regression
trials = 20  # recordings behind each average
seed = 0

# %%
from importlib.resources import files
from itertools import permutations

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logsumexp

import effconn as ec
from effconn.evaluate import auc, errors, roc
from effconn.simulate import System, five_node_network, sparse_network

ec.plot.use_style()
rng = np.random.default_rng(seed)
COLOR = {name: ec.plot.COLORS[name.lower()] for name in ["Granger", "EODP", "TODP", "odp", "infer"]}


def expect(claim):
    """Check something that the text says, unless you have changed the parameters."""
    assert claim or (copies, length, order, trials, seed) != (10, 50, 3, 20, 0)


def summary(runs):
    """The mean of each column, and its standard error."""
    return runs.mean().map("{:.3f}".format) + runs.sem().map(" ± {:.3f}".format)


# %% [markdown]
# ## Five nodes
#
# The paper's test bed is a **vector autoregression**: each node's next value is a weighted sum of past values, plus Gaussian noise $e$ of variance 1. With $c = \sqrt{2}/4$,
#
# $$
# \begin{aligned}
# x_0(t) &= 3.8c\,x_0(t-1) - 0.9025\,x_0(t-2) + e \\
# x_1(t) &= 0.5\,x_0(t-2) + e \\
# x_2(t) &= -0.4\,x_0(t-3) + e \\
# x_3(t) &= -0.5\,x_0(t-2) + c\,x_3(t-1) + c\,x_4(t-1) + e \\
# x_4(t) &= -c\,x_3(t-1) + c\,x_4(t-1) + e
# \end{aligned}
# $$
#
# Here are its wiring, which is the paper's figure 1, and a recording.

# %%
five = five_node_network(length, rng=rng)
_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), width_ratios=[1, 2])
ec.plot.wiring(five.truth, ax=left)
ec.plot.series(five.series, ax=right)
plt.show()

# %% [markdown]
# Node 0 rings like a bell, about once in eight samples, and the others pick up the rhythm. That is what makes the puzzle hard. Nodes 1 and 2 have no link, but both echo node 0, so each seems to foretell the other.
#
# ## Granger's test
#
# To ask whether a source Y drives a target X, predict X twice by least squares. The **null model** uses X's own last $k$ values. The **alternative model** adds Y's last $k$ values. We call $k$ the **order**; the paper writes $p$.
#
# Extra terms always shrink the sum of squared errors a little, from $S_0$ to $S_1$. The F statistic asks whether they shrank it by more than useless terms would:
#
# $$F = \frac{(S_0 - S_1)\,/\,k}{S_1\,/\,(\text{rows} - \text{terms})}$$
#
# With no link, F is about 1 and has a known distribution, which gives a p-value.


# %%
def regression(x, nodes, target):
    """The target's present, and a column for each lag of each of these nodes."""
    lags = [x[order - lag : -lag, node] for node in nodes for lag in range(1, order + 1)]
    return x[order:, target], np.column_stack(lags)


def squared_errors(present, past):
    past = np.column_stack([np.ones(len(past)), past])
    return np.sum((present - past @ np.linalg.lstsq(past, present)[0]) ** 2)


def granger(x, kind="pairwise", order=order, alpha=0.05):
    return ec.granger(x, order=order, kind=kind, alpha=alpha)


s0, s1 = (squared_errors(*regression(five.series, nodes, 1)) for nodes in ([1], [1, 0]))
spare = (length - order) - (2 * order + 1)
f = (s0 - s1) / order / (s1 / spare)
assert np.isclose(f, granger(five.series).scores.loc["0", "1"])
print(
    f"0 → 1: squared errors fall from {s0:.0f} to {s1:.0f}, F = {f:.1f}, p = {stats.f.sf(f, order, spare):.1g}"
)

# %% [markdown]
# ### It is transfer entropy
#
# "How much does Y's past tell us about X's next value, beyond X's own past?" was also chapter 1's question. The entropy of a Gaussian variable is $\frac12 \log_2$ of its variance, plus a constant. Transfer entropy is the drop in entropy when Y's past is revealed, so the constant cancels:
#
# $$T_{Y \to X} = \tfrac12 \log_2 \frac{S_0}{S_1}$$

# %%
source_past = [(0, lag) for lag in range(1, order + 1)]
bits = ec.transfer_entropy(five.series, source_past, 1, history=order, estimator="gaussian")
assert np.isclose(bits, np.log2(s0 / s1) / 2)
print(f"0 → 1: {bits:.3f} bits, either way")

# %% [markdown]
# F and T both grow with $S_0/S_1$, so they rank the pairs alike. The book's two papers measure the same thing. Granger's pairwise test is the *apparent* transfer entropy of Gaussian data, and it has the same weakness for common causes.
#
# ## Why tests can help one another
#
# Put the networks aside for a moment. A laboratory makes 2,000 measurements $z$, each with Gaussian noise of variance 1. Most are of nothing, but one in five is of a real effect. Testing each by itself, we would flag those furthest from zero, on either side.
#
# Now suppose that the real effects all happen to be near +2. Nobody told us so, but a histogram would. After seeing it, we should find $z = 1.8$ more exciting than $z = -2.2$.
#
# Storey made this exact. The **likelihood** of a model is the probability density that it gives to the data. Each test $j$ has a null likelihood $f_j$ and an alternative one $g_j$, and a lone test ranks by $g_i/f_i$. The **optimal discovery procedure** (ODP) tries *everyone's* models on test $i$'s data:
#
# $$S_i = \frac{\sum_{j \text{ real}} g_j(\text{data}_i)}{\sum_{j \text{ null}} f_j(\text{data}_i)}$$
#
# Of all the rules that treat the tests alike, none expects more true discoveries for the same expected number of false ones. The catch is that the sums need to know which effects are real. With the true labels, the paper calls the statistic **TODP**. With labels estimated by ordinary tests at p < 0.05, it is **EODP**.

# %%
real = rng.random(2000) < 0.2
z = rng.normal(2 * real)
flagged = z[abs(z) > 1.96]  # Each one's fitted alternative is a bell curve centred on itself.


def toy_odp(z):
    return logsumexp(stats.norm.logpdf(z[:, None], flagged), axis=1) - stats.norm.logpdf(z)


grid = np.linspace(-4, 5, 400)
_, axes = plt.subplots(1, 2, figsize=(9, 3), sharey=True)
found = []
for ax, name, score in zip(axes, ["Each test alone", "EODP"], [abs, toy_odp]):
    cut = np.quantile(score(z)[~real], 0.95)
    found.append(np.mean(score(z)[real] > cut))
    ax.hist([z[real], z[~real]], grid[::10], stacked=True, color=["0.2", "0.75"], label=["real", "null"])
    ax.fill_between(
        grid, 170, where=score(grid) > cut, color=COLOR["EODP"], alpha=0.3, lw=0, zorder=0, label="reported"
    )
    ax.set(xlabel="z", title=f"{name}: {found[-1]:.0%} of real effects found")
axes[0].set(ylabel="measurements")
plt.figlegend(*ax.get_legend_handles_labels(), loc="outside right center")
plt.show()
expect(found[1] > found[0] + 0.03)

# %% [markdown]
# Both rules report 5% of the nulls. The lone tests spend half of that allowance on the left, where there is nothing to find. EODP has learned where the effects live, moves most of it to the right, and finds more of them.
#
# ## The ODP for Granger's test
#
# For a network, a test is an ordered pair of nodes, and its models are the two regressions with their fitted weights and error variances. To try pair $j$'s model on pair $i$, feed it $i$'s target and source and see how large the errors are. As in the paper, the regressions now have no constant term.


# %%
def fit(present, past):
    weights = np.linalg.lstsq(past, present)[0]
    return weights, np.sqrt(np.mean((present - past @ weights) ** 2))


def log_total(models, present, past):
    """ln of the sum of these models' likelihoods."""
    return logsumexp([stats.norm.logpdf(present, past[:, : len(w)] @ w, sd).sum() for w, sd in models])


def eodp(x):
    pairs = [regression(x, [target, source], target) for source, target in permutations(range(x.shape[1]), 2)]
    linked, unlinked, spare = [], [], len(x) - 3 * order
    for present, past in pairs:
        f, g = fit(present, past[:, :order]), fit(present, past)
        if stats.f.sf((f[1] ** 2 / g[1] ** 2 - 1) * spare / order, order, spare) < 0.05:
            linked.append(g)
        else:
            unlinked.append(f)
    return [log_total(linked, *pair) - log_total(unlinked, *pair) for pair in pairs]


assert np.allclose(eodp(five.series), ec.odp_statistic(five.series, order=order).stack().dropna())

# %% [markdown]
# The library's `odp_statistic` gives the same numbers by matrix products, so we can afford the paper's experiment many times over.
#
# ## The paper's experiment
#
# The paper makes a large network by laying unconnected copies of the five nodes side by side. Its figure 2 has ten copies and fifty samples.
#
# Each method gives every pair a score. Lower a threshold through the scores, and plot the share of the links above it (the **true positive rate**) against the share of the non-links above it (the **false positive rate**). That is the **ROC curve**. The area under it, the **AUC**, is the chance that a link outscores a non-link: 0.5 for guessing, 1 for perfection.


# %%
def recordings(copies=copies, length=length, **options):
    return [five_node_network(length, copies=copies, rng=rng, **options) for _ in range(trials)]


def published(system, order=order):
    x = system.series
    todp = ec.odp_statistic(x, order=order, truth=system.truth)
    return {
        "Granger": granger(x, order=order, alpha=1e-9).scores,
        "EODP": ec.odp_statistic(x, order=order),
        "TODP": todp,
    }


benchmark = recordings()
truth, scores = benchmark[0].truth, published(benchmark[0])
links, non_links = truth.sum(), (~truth).sum() - len(truth)


# %%
def draw_roc(*counts):
    """The curves, with a dot at each threshold that reports one of these numbers of pairs."""
    _, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True)
    for name, score in scores.items():
        cuts = [errors(truth, score >= score.stack().nlargest(count).min()) for count in counts]
        for ax in axes:
            ax.plot(*roc(truth, score), color=COLOR[name], label=f"{name}: AUC {auc(truth, score):.3f}")
        tally = f"{name}: " + ", ".join(f"{cut.hits} + {cut.false}" for cut in cuts)
        dots = [(cut.false / non_links, cut.recall) for cut in cuts]
        axes[1].scatter(*zip(*dots), s=50, color=COLOR[name], ec="k", zorder=3, label=tally)
    axes[0].set(xlabel="false positive rate", ylabel="true positive rate", title="The paper's figure 2")
    axes[1].set(xlabel="false positive rate", xlim=(-0.003, 0.1), title="Its left edge")
    axes[0].legend(loc="lower right")
    axes[1].legend(handles=axes[1].collections, title="True + false reports at each dot", loc="lower right")
    plt.show()


draw_roc(links // 2, links, 3 * links)

# %% [markdown]
# TODP hugs the corner, as it does in the paper. The two methods that we could use in practice are well below it, and close together.
#
# The dots are three thresholds, which report the best 25, 50 and 150 pairs. The first 25 are mostly true. The last hundred bring only a handful of true links, and the rest are false. So just the left edge of the plot is of any use: non-links outnumber links by 48 to 1, and at a false positive rate of 0.02 there are already as many false reports as there are links.
#
# In a live notebook, move the threshold and see what each further true link costs.


# %% tags=["nbval-ignore-output"]
@widgets.interact(reported=widgets.IntSlider(links, min=1, max=4 * links, continuous_update=False))
def explore(reported):
    draw_roc(reported)


# %% [markdown]
# ### Order and size
#
# One recording can't settle a close race. The paper also varies the order, and in its figure 3 the number of nodes. It averages 20 runs up to 40 nodes, and shows a single run at each larger size. We use 20 runs throughout.


# %%
def areas(systems, order=order):
    """A row for each recording, holding each method's AUC."""
    return pd.DataFrame([{name: auc(s.truth, v) for name, v in published(s, order).items()} for s in systems])


by_order = {k: areas(benchmark, k) for k in range(1, order + 3)}
by_size = {5 * m: by_order[order] if m == copies else areas(recordings(m)) for m in range(1, copies + 5)}
by_order, by_size = (pd.concat(runs, axis=1).swaplevel(axis=1) for runs in (by_order, by_size))
lead = by_size.EODP - by_size.Granger

# %%
_, axes = plt.subplots(1, 3, figsize=(10, 3.3))
for name in scores:
    for ax, runs in zip(axes, [by_order[name], by_size[name]]):
        ec.plot.band(ax, runs.columns, runs, color=COLOR[name], marker="o", label=name)
axes[2].plot(lead.columns, lead.T, ".", color="0.75", ms=3)
ec.plot.band(axes[2], lead.columns, lead, color=COLOR["EODP"])
axes[2].axhline(0, color=COLOR["Granger"], lw=1)
axes[0].set(xlabel="order k", ylabel="AUC", xticks=by_order.EODP.columns, title=f"{5 * copies} nodes")
axes[1].set(xlabel="nodes", ylabel="AUC", title="The paper's figure 3")
axes[2].set(xlabel="nodes", ylabel="difference in AUC", ylim=(-0.06, 0.06), title="EODP less Granger")
axes[1].legend()
plt.show()

# %% [markdown]
# The bands are one standard error. On the left, order 1 is too short for the links at lags 2 and 3, and past order 2 or 3 the extra terms cost more than they bring. Yet TODP only gets *better* as terms are added, which is a clue that we will follow up.
#
# In the middle, both practical methods improve with size, but only because the added non-links, between separate copies, are easy ones. The two curves lie on top of each other. On the right is their difference, with a grey dot for each run (a few of the small networks fall outside the frame). The dots scatter far more than the mean departs from zero, so a single run can show either method in the lead.
#
# ### The claims, one by one
#
# We turn each claim into a quantity that should be above zero, and measure it in every run. A claim *holds* if the mean is more than two standard errors above zero, and *fails* if it is that far below.


# %%
def verdict(runs):
    mean, error = runs.mean(), runs.sem()
    outcome = "holds" if mean > 2 * error else "fails" if mean < -2 * error else "not shown"
    return f"{mean:+.4f} ± {error:.4f}", outcome


def over_next_best(runs):
    return runs[order] - runs[runs.drop(columns=order).mean().idxmax()]


at_size = by_order.xs(order, axis=1, level=1)
claims = {
    "TODP is almost perfect (AUC less 0.99)": at_size.TODP - 0.99,
    f"EODP beats Granger at {5 * copies} nodes": at_size.EODP - at_size.Granger,
    "EODP beats Granger in the six largest networks": lead.iloc[:, -6:].mean(axis=1),
    "EODP's lead grows with size (per 50 nodes)": pd.Series(50 * np.polyfit(lead.columns, lead.T, 1)[0]),
    f"Granger is best at order {order}": over_next_best(by_order.Granger),
    f"EODP is best at order {order}": over_next_best(by_order.EODP),
}
verdicts = pd.DataFrame(map(verdict, claims.values()), list(claims), ["measured", "verdict"])
expect(verdicts.verdict.iloc[0] == "holds" and all(abs(c.mean()) < 0.01 for c in list(claims.values())[1:3]))
verdicts

# %% [markdown]
# TODP reproduces. The headline is too faint for twenty runs to show. That is not to say that it is wrong. The trend with size has the sign that the paper reports, and if you raise `trials` to 200 you will find EODP behind in small networks and ahead in large ones. But its lead is a few thousandths of AUC, well below the scatter between runs, so the paper's single runs could as easily have gone the other way. Order 2 does as well as the true order, since only one link in five needs lag 3.
#
# ## Why so small a gain?
#
# TODP seems to promise that with better labels EODP would be nearly perfect. Three experiments show why that promise is not kept.
#
# ### TODP has seen the answers
#
# Look again at the sums. Pair $i$'s own alternative model was fitted to pair $i$'s data, so it fits them better than anyone else's does. That model is in the numerator exactly when pair $i$ is labelled as a link. So the label leaks into the score.
#
# We can test this by lying. Shuffle the nodes of the true network to get labels that have nothing to do with the data, hand those to TODP, and ask how well it "finds" them.

# %%
leak = []
for system in benchmark:
    shuffled = rng.permutation(len(truth))
    lie = system.truth[np.ix_(shuffled, shuffled)]
    told = published(system._replace(truth=lie))
    leak.append({name: auc(lie, score) for name, score in told.items()})
leak = pd.DataFrame(leak)
expect(leak.TODP.mean() > 0.8 and abs(leak.EODP.mean() - 0.5) < 0.03)
summary(leak).to_frame("AUC against made-up links")

# %% [markdown]
# The honest methods score about a half, as they must. TODP finds links that don't exist. The paper says plainly that TODP can't be used in practice, but it is no fair ceiling either: Storey's theorem is about the true likelihoods, and these were fitted to the data that they judge.
#
# ### EODP needs the pairs to be alike
#
# Borrowing pair $j$'s weights and error variance makes sense only if pair $i$ is on the same scale. Real sensors have their own gains. So we multiply each node by a random factor, typically about 3 or 1/3, which changes no link and no F.
#
# The benchmark is also unusual, since every link has nine exact twins. So we try two sorts of random network as well. In the first, each link acts at one lag, and all nodes have the same memory. In the second, each link has its own weight at every lag, and each node its own memory.


# %%
def varied_network(nodes=5 * copies):
    truth = np.triu(rng.random((nodes, nodes)) < 3 / nodes, 1)  # No loops, so nothing can blow up.
    weights = truth * rng.normal(0, 0.3, (3, nodes, nodes))
    weights[-1] += np.diag(rng.uniform(0, 0.6, nodes))
    x = rng.normal(size=(100 + length, nodes))
    for t in range(3, len(x)):
        x[t] += np.tensordot(x[t - 3 : t], weights)
    return System(truth, x[100:])


# %%
options = {"inputs": 1.5, "max_lag": 3, "memory": 0.3, "coupling": 0.65, "rng": rng}
cases = {
    "copies": at_size,
    "copies, other units": areas(
        s._replace(series=s.series * rng.lognormal(size=len(truth))) for s in benchmark
    ),
    "random, similar links": areas(
        sparse_network(length, nodes=len(truth), **options) for _ in range(trials)
    ),
    "random, varied links": areas(varied_network() for _ in range(trials)),
}
cases = {
    name: runs.assign(lead=runs.EODP - runs.Granger).drop(columns="TODP") for name, runs in cases.items()
}
expect(verdict(cases["copies, other units"].lead)[1] == "fails")
expect(0 < cases["random, similar links"].lead.mean() < 0.03)
expect(cases["random, varied links"].lead.mean() < cases["random, similar links"].lead.mean())
pd.DataFrame({name: summary(runs) for name, runs in cases.items()}).T

# %% [markdown]
# A change of units leaves Granger's test where it was and puts EODP clearly behind. That alone rules it out for most real recordings.
#
# The random networks are kinder to the idea. Where links and nodes are similar, and share their units, EODP has a real lead of about 0.01. Where they vary, the lead is lost in the noise. Borrowing works, but only among pairs that resemble each other, and even then it is worth little.
#
# ## Conditioning on the other nodes
#
# There is a deeper limit. Nodes 1 and 2 really do predict each other, and no way of pooling *pairwise* tests can say otherwise. The paper ends by naming two methods that look beyond the pair, and leaves the comparison for later.
#
# Geweke's **conditional** Granger causality puts the past of every other node in both regressions, like chapter 1's complete transfer entropy. Guo and colleagues' **partial** Granger causality adds their *present* values too. The idea is that an unrecorded input shakes all the nodes at once, so the others' present reveals it. To test that, they feed two hidden noises into all five nodes.

# %%
lengths, kinds = [length, 2 * length, 4 * length], {"pairwise": "o:", "conditional": "s--", "partial": "^-"}
_, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True)
kind_auc = {}
for ax, hidden in zip(axes, [False, True]):
    systems = recordings(1, lengths[-1], hidden=hidden)
    for kind, line in kinds.items():  # Scores ignore alpha, and a large one saves surrogates.
        runs = [[auc(s.truth, granger(s.series[:n], kind, alpha=0.5)) for n in lengths] for s in systems]
        ec.plot.band(ax, lengths, runs, color=COLOR["Granger"], marker=line[0], ls=line[1:], label=kind)
        kind_auc[hidden, kind] = np.mean(runs, axis=0)
    ax.set(
        xlabel="samples N", xticks=lengths, title="Hidden inputs" if hidden else "Five nodes, all recorded"
    )
axes[0].set(ylabel="AUC")
axes[0].legend(handlelength=3.5)
plt.show()
expect(
    min(kind_auc[False, "conditional"][-1], kind_auc[False, "partial"][-1], kind_auc[True, "partial"][-1])
    > 0.97
)
expect(max(kind_auc[True, "conditional"][-1], kind_auc[True, "pairwise"][-1]) < 0.87)

# %% [markdown]
# With every node recorded, the conditional test is nearly perfect by 200 samples, while the pairwise test stalls: more data only makes it surer of the indirect links. With hidden inputs, both are badly misled, and only the partial test recovers the ranking.
#
# So why not always condition on everything? Try it on the fifty nodes.

# %%
try:
    granger(benchmark[0].series, "conditional")
except ValueError as refusal:
    print(refusal)

# %% [markdown]
# ## A version that works in practice
#
# We need to condition on a few well-chosen nodes, and chapter 2 has a way to choose them. The library's `odp` joins the two papers, in four parts.
#
# 1. **Conditions.** The greedy search picks each target's sources. Every pair is then tested given the target's past and its *other* picked sources.
# 2. **Kinds.** Instead of borrowing other pairs' raw weights, describe eight kinds of link: four sizes, each either at a single lag or spread over all. Sizes are measured against each node's own noise, so units don't matter. A pair's score is its likelihood ratio $g/f$, averaged over the kinds.
# 3. **Learning.** The weights in that average are fitted to the whole network. This is Storey's idea. A target's own pairs are left out of its weights, so that none can vouch for itself.
# 4. **Rivals.** With so few samples the search sometimes picks an echo of the true source. So a picked source's score is cut by as much as other nodes could stand in for it. If two nodes would explain the target equally well, neither is reported.
#
# To decide what to report, `odp` needs to know what scores chance gives. It makes at least twenty imitations of every source, by rerunning the source's own autoregression with the signs of its noise flipped at random. An imitation rings like the original, but it can't be driving anything. A pair's p-value is the share of all the imitations' scores that reach its own.
#
# Last, Benjamini and Hochberg's rule turns p-values into a list with a chosen **false discovery rate**: the expected share of reported links that are false. A link's **q-value** is the lowest rate at which it would be listed.

# %%
network = ec.odp(benchmark[0].series, order=order)
network.plot(truth=truth, kind="matrix")
plt.show()

# %% [markdown]
# Each row is a source and each column a target, so the ten copies run down the diagonal. Most links from the bells (nodes 0, 5, 10, …) are found, usually at the right lag. Most misses are in the weak loop between the last two nodes of a copy. A few reports are false: the promise is about the average over recordings, not about each one.
#
# ### Where the gain comes from
#
# We start from the pairwise test and switch the parts on one at a time, always taking p-values from the imitations and asking for a false discovery rate of 5%. We use the benchmark, and random networks of twenty nodes recorded for twice as long.


# %%
def judge(systems, method):
    results = [(s.truth, method(s.series)) for s in systems]
    rows = [(auc(*result), errors(*result).recall, errors(*result).fdr) for result in results]
    return pd.DataFrame(rows, columns=["AUC", "share found", "share false"])


parts = ["conditions", "kinds", "learning", "rivals"]
steps = {f"+ {parts[on - 1]}" if on else "pairwise": parts[on:] for on in range(5)}
random_networks = [sparse_network(2 * length, nodes=20, **options) for _ in range(trials)]
families = {"copies": benchmark, "random networks": random_networks}
ablation = {
    (family, step): judge(systems, lambda x, off=off: ec.odp(x, order=order, without=off))
    for family, systems in families.items()
    for step, off in steps.items()
}

# %%
means = pd.DataFrame({key: runs.mean() for key, runs in ablation.items()})["copies"].T
gains, false = means.AUC.diff(), means["share false"]
expect(gains["+ conditions"] > gains["+ kinds"] > gains["+ learning"] > 0)
expect(false["pairwise"] > 2 * false["+ learning"] and false["+ rivals"] < min(false["+ learning"], 0.08))
pd.DataFrame({key: summary(runs) for key, runs in ablation.items()}).T

# %% [markdown]
# On the copies, conditioning is the largest step: about 0.02 of AUC, and most of the false links gone. The kinds of link add less, and learning their weights, the part that is Storey's, adds least. Allowing for rivals does nothing for the ranking, but it brings the share of false links down to about what was promised.
#
# The random networks have no bells to echo, so there is less ranking to gain. Conditioning still removes the indirect links, and the kinds and their weights then find more of the true ones.
#
# ### Does it keep its promise?
#
# A false discovery rate is a promise, and with a known network we can check it. We compare `odp` with the textbook recipe, which applies Benjamini and Hochberg's rule to the pairwise F tests. The third panel has ten bells like node 0 and no links at all. There every report is false, so the rate is the share of recordings with any report.

# %%
promised = np.array([0.01, 0.02, 0.05, 0.1, 0.2])
bells = [five_node_network(length, copies=10, rng=rng) for _ in range(5 * trials)]
bells = [s._replace(truth=s.truth[::5, ::5], series=s.series[:, ::5]) for s in bells]


def false_shares(truth, table):
    """The share of false links among those listed, at each promised rate."""
    false = ~truth[table.source.astype(int), table.target.astype(int)]
    return [false[table.q <= rate].sum() / max((table.q <= rate).sum(), 1) for rate in promised]


# %%
methods = {"Granger": lambda x: granger(x, alpha=0.2), "odp": lambda x: ec.odp(x, order=order, fdr=0.2)}
_, axes = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True)
realised = {}
for ax, (family, systems) in zip(axes, {**families, "no links": bells}.items()):
    for name, method in methods.items():
        runs = [false_shares(s.truth, method(s.series).links) for s in systems]
        ec.plot.band(ax, promised, runs, color=COLOR[name], marker="o", label=name)
        realised[family, name] = np.mean(runs, axis=0)[2]
    ax.plot(promised, promised, "k:", label="as promised")
    ax.set(xlabel="promised rate", title=family.capitalize())
axes[0].set(ylabel="realised false discovery rate")
axes[1].legend()
plt.show()
expect(all(realised[family, "odp"] < min(0.12, realised[family, "Granger"]) for family, _ in realised))
pd.Series(realised).unstack().round(2).rename_axis(columns="realised when 0.05 is promised")

# %% [markdown]
# The textbook recipe breaks its promise in all three panels. In the first two it reports indirect links. In the third there are none to report: F simply doesn't have its textbook distribution for fifty samples of a bell.
#
# `odp` stays near the dotted line at the rates that people use. Its control is approximate, not a theorem: the imitations are scored with the conditions held fixed, while the real sources had a say in choosing them. And where a true source is too faint to be picked, an indirect link can take its place. So it can run a little above the line.
#
# ### `odp` or `infer`?
#
# `infer` is the library's general method. It runs the same search, but judges each pair alone, at its best lag, and retests it with cautious checks. Here are both, given the same lags, on the short recordings and on long ones of ten nodes.

# %%
long_networks = [sparse_network(10 * length, max_lag=3, rng=rng) for _ in range(trials)]
side_by_side = {}
for family, systems in {**families, "ten nodes, ten times longer": long_networks}.items():
    ours = (
        ablation[family, "+ rivals"]
        if family in families
        else judge(systems, lambda x: ec.odp(x, order=order))
    )
    side_by_side |= {
        (family, "odp"): ours,
        (family, "infer"): judge(systems, lambda x: ec.infer(x, max_lag=order)),
    }
found = pd.Series({key: runs["share found"].mean() for key, runs in side_by_side.items()}).unstack()
advantage = found.odp - found.infer
expect(advantage["copies"] > max(advantage["ten nodes, ten times longer"], 0) + 0.1)
pd.DataFrame({key: summary(runs) for key, runs in side_by_side.items()}).T

# %% [markdown]
# The two rank the pairs about equally well. The difference is in what they dare to report. On the shortest records `odp` finds more at a like rate of false links, because its null is measured where `infer` has to be cautious. The gap closes as the record grows.
#
# So choose `odp` for many nodes, a short record and links that you believe are linear, when you know roughly how many lags matter. Otherwise choose `infer`. It picks its own lags, takes discrete and nonlinear data and known drivers, and searches for pairs of sources that matter only together.
#
# ## Summary
#
# - Granger's test compares two regressions. It is transfer entropy for Gaussian data.
# - Tests can help one another when the real effects are alike, and the ODP is the best way to let them.
# - Applied to raw pairwise regressions, the ODP gains very little over Granger's test, and loses when units differ. Its oracle, TODP, owes much of its score to seeing the labels.
# - Conditioning matters more than pooling. Conditional and partial Granger causality need more samples than terms; a greedy choice of conditions doesn't.
# - `odp` conditions first and pools second, and takes its null from imitations of the sources.
#
# ## Exercises
#
# **1. No side to favour.** In the toy, give each real effect a random sign. Before you run it, guess what happens to EODP's advantage.

# %% tags=["hide-cell", "solution"]
z = rng.normal(2 * real * rng.choice([-1, 1], len(real)))
flagged = z[abs(z) > 1.96]
for name, score in {"Each test alone": abs(z), "EODP": toy_odp(z)}.items():
    print(f"{name}: {np.mean(score[real] > np.quantile(score[~real], 0.95)):.0%} found")
print("With effects on both sides, the lone test was already looking in the right places.")

# %% [markdown]
# **2. An offset.** The paper's regressions have no constant term. Add 20 to every value, as if the sensors read in degrees above some other zero. Which of the methods notice?

# %% tags=["hide-cell", "solution"]
for offset in (0, 20):
    moved = benchmark[0]._replace(series=benchmark[0].series + offset)
    ranked = {**published(moved), "odp": ec.odp(moved.series, order=order)}
    print(f"offset {offset:2}:", *(f"{name} {auc(truth, score):.3f} " for name, score in ranked.items()))
print("Granger's test and odp fit a constant, so only the paper's two statistics notice.")

# %% [markdown]
# **3. What did it learn?** `settings["weights"]` holds the eight weights: the four sizes of spread links, then the four of single-lag links, from small to large. Every link in the benchmark is at one lag. Does `odp` notice? Compare the two rows' totals.

# %% tags=["hide-cell", "solution"]
weights = np.reshape(network.settings["weights"], (2, 4))
pd.DataFrame(weights, ["spread", "single lag"], ["small", "medium", "large", "huge"]).round(2)

# %% [markdown]
# **4. Hidden inputs.** `odp` conditions only on the past. Run it on recordings of five nodes with hidden inputs. Does it keep its promise of 5%, and does it give any warning?

# %% tags=["hide-cell", "solution"]
shaken = recordings(1, 10 * length, hidden=True)
results = [ec.odp(s.series, order=order) for s in shaken]
print(f"{np.mean([errors(s.truth, r).fdr for s, r in zip(shaken, results)]):.0%} of its links are false.")
print(f"{sum(bool(r.notes) for r in results)} of {trials} results have a note, such as:", *results[0].notes)

# %% [markdown]
# **5. A real brain.** The paper leaves real data for later. The `nitime` package ships 250 brain scans of 31 signals. Nobody knows their wiring, but a real link should turn up in both halves of the record more often than chance allows. Compare `odp` with the pairwise test, at order 1, on their 30 best pairs.

# %% tags=["hide-cell", "solution"]
scans = ec.read(files("nitime") / "data" / "fmri_timeseries.csv").to_frame()
for name, method in {"Granger": lambda x: granger(x, order=1), "odp": lambda x: ec.odp(x, order=1)}.items():
    early, late = (set(method(x).scores.stack().nlargest(30).index) for x in (scans[:125], scans[125:]))
    print(
        f"{name}: {len(early & late)} of 30 pairs in both halves, where chance gives {30 * 30 / (31 * 30):.0f}"
    )
    expect(len(early & late) < 6)
print("Both are near chance. No method makes up for links that are faint, fleeting or faster than a scan.")

# %% [markdown]
# ## References
#
# - H. Harima, S. Oba and S. Ishii. *Multiple Granger causality tests for network structure estimation from time-series data.* The works below are as cited there.
# - C. Granger (1969). Investigating causal relations by econometric models and cross-spectral methods. *Econometrica* 37, 424.
# - J. Geweke (1982). Measurement of linear dependence and feedback between multiple time series. *Journal of the American Statistical Association* 77, 304.
# - J. D. Storey (2007). The optimal discovery procedure: a new approach to simultaneous significance testing. *Journal of the Royal Statistical Society B* 69, 347.
# - S. Guo, A. K. Seth, K. M. Kendrick, C. Zhou and J. Feng (2008). Partial Granger causality: eliminating exogenous inputs and latent variables. *Journal of Neuroscience Methods* 172, 79. The five nodes, which they took from Baccalá and Sameshima (2001), come by way of this paper.
#
# Previous: [3. Boolean networks](03_boolean_networks.ipynb) · Next: [5. Continuous signals](05_continuous_signals.ipynb)
