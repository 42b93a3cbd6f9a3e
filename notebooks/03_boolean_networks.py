# %% [markdown]
# # 3. Boolean networks
#
# Previous: [2. The greedy search](02_greedy_algorithm.ipynb) · Next: [4. Granger causality and the ODP](04_granger_odp.ipynb)
#
# Twenty genes switch one another on and off. You may watch them for 400 steps, and one time in five each gene ignores its instructions. **How much of the wiring can you recover?**
#
# That is the test that Lizier and Rubinov set their greedy search, and their answer was nearly nine links in ten. In this chapter we run their experiment again, and check what they said about it. Then we try the refinements that they proposed and left untested. Last we use Bayes' theorem to ask how well *any* method could do.
#
# You need transfer entropy (TE) and p-values from chapter 1, and the search from chapter 2. By the end you will be able to score a method against a known network, and to put a probability on a link.

# %% tags=["parameters"]
nodes = 20
links = 40  # at most three for each node
slip = 0.2  # the chance that a node disobeys its rule
lengths = [20, 50, 100, 200, 400]  # the values of N, the number of samples
alpha = 0.01  # the level of each test
networks = 30  # random networks behind each average
seed = 0

# %%
import warnings
from functools import cache
from itertools import combinations, pairwise, product
from math import comb

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import betaln, softmax

import effconn as ec

ec.book.begin()
pd.set_option("display.max_colwidth", None)
warnings.filterwarnings("ignore", "There are too many states")  # Some tables here are sparse on purpose.
COLORS = {**ec.plot.COLORS, "pairs and Bonferroni": ec.plot.COLORS["greedy"]}
lengths = sorted(lengths)
N, middle = lengths[-1], lengths[len(lengths) // 2]
print(f"{networks} networks of {nodes} nodes and {links} links, slips {slip}, N = {lengths}, α = {alpha}")

# %% [markdown]
# ## One network
#
# A **Boolean network** is a set of nodes, each either 0 or 1, like the lamps of chapter 1. Each node has a few sources, its *inputs*. It also has a *rule*: a table that gives its next value for every state of those inputs. At each step, all nodes look up their next values at once. Kauffman (1993) used random networks of this kind to model how genes regulate one another.
#
# Here is the wiring of a small one, drawn in two ways.

# %% tags=["hide-input"]
toy = pd.DataFrame(
    [[a + b in ("AB", "AC", "BC", "CD", "DD") for b in "ABCD"] for a in "ABCD"], list("ABCD"), list("ABCD")
)
_, axes = plt.subplots(1, 2, figsize=(6.5, 2.8))
for ax, kind in zip(axes, ["graph", "matrix"]):
    ec.plot.wiring(toy, kind=kind, ax=ax)
plt.show()

# %% [markdown]
# On the right is the *adjacency matrix*. Each filled cell is a link, from the source of its row to the target of its column. So column C lists C's inputs, and the cell on the diagonal is D's self-link. Forty arrows would make a tangle, so from now on we draw matrices.
#
# The paper's recipe scatters 40 links over 20 nodes, with at most three into any one. Each rule is drawn at random from those in which every input matters. A node with no inputs has a constant for its rule. Finally each result slips with probability 0.2. The paper calls those slips *noise*, and so does this chapter.


# %%
@cache
def systems(slip=slip):
    """The networks of every experiment. Changing the noise keeps their links and rules."""
    generators = np.random.default_rng(seed).spawn(networks)
    return [ec.simulate.boolean_network(N, nodes=nodes, links=links, noise=slip, rng=g) for g in generators]


# %%
truth, series, rules = systems()[0]
ec.plot.wiring(truth, kind="matrix")
plt.show()

# %% [markdown]
# This is the answer sheet, which no method will be shown. What a method does get to see is the activity. Here are the first 100 steps.

# %%
ec.plot.series(series[:100])
plt.show()

# %% [markdown]
# There is little here for the eye. With a hint you can see that node 18 tends to do the opposite of what node 19 just did, but no rule of three inputs is going to leap out.
#
# Let's run the basic greedy search. As in the paper, each test is at level α = 0.01. The history length is k = 0, so a node's own past is a candidate like any other, and self-links can be found.

# %%
network = ec.greedy(series, alpha=alpha, history=0)
network.plot(truth=truth, kind="matrix")
plt.show()

# %% [markdown]
# A *hit*, or true positive, is a real link that was reported. A *miss* is one that wasn't. A *false link*, or false positive, was reported but isn't there. Most of the filled cells are hits. The false ones are pale: they carry just enough bits to scrape past the test.
#
# To boil the picture down to a number, add the misses and the false links. That is the *Hamming distance* between the two matrices. The paper divides it by the number of true links. Then 0 is perfect, and 1 is what you earn by reporting nothing at all.


# %%
def hamming(truth, reported):
    """Misses plus false links, per true link."""
    return (reported != truth).sum() / truth.sum()


reported = network.adjacency.to_numpy()
print(f"{(truth & ~reported).sum()} misses, {(reported & ~truth).sum()} false links")
print(f"Hamming distance {hamming(truth, reported):.2f}")

# %% [markdown]
# The paper promises more than arrows. Once we know a target's sources, we can tabulate what it does in each of their states. Take a node with three inputs that the search got right, and put its true rule alongside.

# %%
node = max(range(nodes), key=lambda x: ((reported[:, x] == truth[:, x]).all(), truth[:, x].sum()))
inputs = np.flatnonzero(reported[:, node]).tolist()
table = ec.explain(series, node, inputs)
if inputs and (reported[:, node] == truth[:, node]).all():
    table["true rule"] = [rules[node][state] for state in table.index]
table.round(2)

# %% [markdown]
# The columns headed 0 and 1 give the share of steps at which the target took each value. Wherever the rule says 1 the share of ones is near 0.8, and wherever it says 0 the share is near 0.2. Round them and you have the rule. What you rounded away is the noise.
#
# ### Try it
#
# Two things are in the experimenter's hands: how long to watch, and how strict to be. In a live notebook, move the sliders.


# %% tags=["nbval-ignore-output"]
@widgets.interact(
    samples=widgets.IntSlider(N, min=lengths[0], max=N, step=10, description="N", continuous_update=False),
    level=widgets.FloatLogSlider(
        alpha, min=-3, max=-0.5, step=0.25, description="α", continuous_update=False
    ),
)
def explore(samples, level):
    """Draw what the search finds in the first samples."""
    ec.greedy(series[:samples], alpha=level, history=0).plot(truth=truth, kind="matrix")
    plt.show()


# %% [markdown]
# Here are three positions of those sliders.

# %%
tried = [(middle, alpha), (middle, 0.1), (N, alpha)]
tried = {
    (n, level): ec.evaluate.errors(truth, ec.greedy(series[:n], alpha=level, history=0)) for n, level in tried
}
for (n, level), errors in tried.items():
    print(
        f"N = {n}, α = {level:<4}: {errors.hits} hits, {errors.missed:2} misses, {errors.false:2} false links"
    )

# %% [markdown]
# With 100 samples, 11 of this network's 40 links are missed. It is tempting to loosen the test. The second line shows what that buys: hardly any more hits, and a crowd of false links. Only a longer recording brings the misses home.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells. They run only at the default parameters.
defaults = (20, 40, 0.2, [20, 50, 100, 200, 400], 0.01, 30, 0)
at_defaults = (nodes, links, slip, lengths, alpha, networks, seed) == defaults
if at_defaults:
    assert truth[19, 18] and rules[18].tolist() == [1, 0]
    assert hamming(truth, reported) == ec.evaluate.errors(truth, network).hamming
    assert len(inputs) == 3 and (table[1].round() == table["true rule"]).all()
    short, loose, long = tried.values()
    assert short.missed == 11 and loose.hits <= short.hits + 3 and loose.false > 20 and long.missed < 4

# %% [markdown]
# ## The paper's figure 3
#
# One network could be a lucky one, so from now on we average over thirty. The paper compares four methods:
#
# - *Greedy* tests each source given the sources chosen so far.
# - *Apparent* TE tests each source alone.
# - *Complete* TE tests each source given *all* the other nodes.
# - *MDL*, short for minimum description length, is a method of Zhao and colleagues (2006). It ranks the links by mutual information. Each link makes the model longer to write down, and leaves less of the data to be spelled out. MDL cuts the list where the total is shortest. A weight Γ (gamma) sets the price of the model's bits, and the paper uses 0.4.
#
# We know MDL only from Lizier and Rubinov's summary, so ours is a reconstruction. In it, naming a source costs log₂(nodes) bits, and an entry in a target's table costs log₂ N.
#
# Three small functions run the rest of the chapter.


# %%
@cache
def run(method, samples, slip=slip, **options):
    """A method's result on the first samples of each network."""
    return [method(system.series[:samples], **options) for system in systems(slip)]


def score(results, self_links=None):
    """A row of errors for each network."""
    errors = [ec.evaluate.errors(s.truth, r, self_links=self_links) for s, r in zip(systems(), results)]
    rows = [(e.hamming, e.recall, e.spurious, e.fdr) for e in errors]
    return pd.DataFrame(rows, columns=["hamming", "found", "false", "fdr"])


# %%
@cache
def paper(name, k, samples):
    """The score of one of the paper's methods, at the paper's settings."""
    options = {"gamma": 0.4} if name == "mdl" else {"alpha": alpha, "history": k}
    return score(run(getattr(ec, name), samples, **options))


# %% [markdown]
# In the scores, `found` is the share of the true links that are reported, also called the *recall*. `false` counts the false links per true link. `fdr` is the share of the reported links that are false, whose average is chapter 2's false discovery rate. With k = 1 self-links can't be inferred, so they are left out of the count, as in the paper.

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 3, figsize=(11, 3.8))
markers = {"greedy": "o", "apparent": "s", "complete": "D", "mdl": "^"}
for name, k in [("greedy", 0), ("greedy", 1), ("apparent", 0), ("apparent", 1), ("complete", 0), ("mdl", 0)]:
    label = "MDL" if name == "mdl" else f"{name}, k = {k}"
    style = {"color": COLORS[name], "ls": ["-", "--"][k], "marker": markers[name], "mfc": [None, "white"][k]}
    ns = lengths
    if name == "complete":  # It is slow.
        ns, style["ls"] = [lengths[0], middle, N], ""
    for ax, column in zip(axes, ["hamming", "found", "false"]):
        ec.plot.band(ax, ns, np.transpose([paper(name, k, n)[column] for n in ns]), label=label, **style)
for ax, title in zip(axes, ["(a) Hamming distance", "(b) True positives", "(c) False positives"]):
    ax.set(title=title, xlabel="N (samples)", ylabel="per true link")
axes[0].set_ylim(0, None)
plt.figlegend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=6, handlelength=3.5)
plt.show()

# %% [markdown]
# Each line is a mean over the networks, and its band is one standard error. The dashed lines are for k = 1. Start with panel (a). At N = 20 nobody does much better than silence. By N = 400 the greedy search has pulled far ahead.
#
# From N = 200 it beats apparent TE on both counts, though on shorter recordings it has more false links. It finds more, because of synergy: an input that is faint alone stands out once its partners are known. And its false links level off, while those of apparent TE keep climbing. More data make apparent TE *surer* of chains and common causes, which are real relations but not links.
#
# The level at which greedy's false links settle is no mystery. Counting self-links, 360 of the 400 pairs have no link, and each has one chance in a hundred of passing. That makes 3.6 false links, or 0.09 per true link.
#
# Complete TE, which we ran at three lengths, finds nothing. Nineteen conditions have half a million states. Among 400 samples hardly any state occurs twice, so there is nothing to compare.
#
# ### Effect of Γ
#
# The paper says that Γ "cannot be tuned to provide a better true positive or Hamming distance". That is two claims. Let's turn the dial and watch both.

# %%
by_gamma = {gamma: score(run(ec.mdl, N, gamma=gamma)) for gamma in [0.1, 0.2, 0.4, 0.6, 0.8, 1.6]}
tuned = pd.DataFrame({gamma: scores.mean() for gamma, scores in by_gamma.items()}).T
tuned.rename_axis("Γ").round(2)

# %% [markdown]
# The Hamming distance is at or near its lowest at 0.4, as the paper says. But the true positives *can* be raised. A lower Γ makes links cheaper, and at 0.1 our MDL finds 81% of them in place of 70%. It pays with nine times as many false links.
#
# So that half of the claim fails, for our reconstruction. The authors ran Zhao's own program, which may behave otherwise. Their larger point stands: none of these settings finds as many links as the greedy search, or comes near its Hamming distance.
#
# ## Do the claims hold?
#
# We can turn each statement in the paper's section V into a check. A claim that one number is less than another holds if the gap exceeds two standard errors. It fails if the gap is that large the other way. For a claim such as "about half" we have to choose a range, and the table shows our choice.


# %%
def less(a, b):
    """Is a below b, by two standard errors of their difference over the networks?"""
    gap, margin = (b - a).mean(), 2 * (b - a).sem()
    verdict = "holds" if gap > margin else "fails" if gap < -margin else "too close to call"
    return f"{a.mean():.2f} against {b.mean():.2f}", verdict


def within(value, low, high):
    """Is the value in this range?"""
    return f"{value:.2f}", "holds" if low <= value <= high else "fails"


# %% tags=["hide-input"]
greedy, apparent, complete, mdl = (paper(name, 0, N) for name in ["greedy", "apparent", "complete", "mdl"])
early = {(name, k): paper(name, k, middle).hamming for name in ["greedy", "apparent"] for k in (0, 1)}
by_chance = alpha * (nodes**2 - links) / links
drift = max(abs(paper("greedy", 0, n).false.mean() / by_chance - 1) for n in lengths if n >= middle)
ratio = greedy.hamming.mean() / apparent.hamming.mean()
gaps = paper("greedy", 1, N).hamming - greedy.hamming, early["greedy", 1] - early["greedy", 0]
claims = {
    "Complete TE reports nothing (under 0.02)": within((complete.found + complete.false).mean(), 0, 0.02),
    "Greedy improves with N": less(greedy.hamming, early["greedy", 0]),
    "Apparent improves with N": less(apparent.hamming, early["apparent", 0]),
    "Greedy has about half apparent's distance (0.35 to 0.65)": within(ratio, 0.35, 0.65),
    "Greedy on half the data beats apparent": less(paper("greedy", 0, N // 2).hamming, apparent.hamming),
    "Greedy finds about 90% (0.85 to 0.95)": within(greedy.found.mean(), 0.85, 0.95),
    "Apparent finds fewer than greedy": less(apparent.found, greedy.found),
    "Greedy has fewer false links than apparent": less(greedy.false, apparent.false),
    "Apparent's false links grow with N": less(paper("apparent", 0, middle).false, apparent.false),
    "Greedy's stay at chance (off by under 0.3 of it)": within(drift, 0, 0.3),
    f"At N = {middle}, k = 0 beats k = 1 for greedy": less(early["greedy", 0], early["greedy", 1]),
    f"At N = {middle}, k = 0 beats k = 1 for apparent": less(early["apparent", 0], early["apparent", 1]),
    "At large N, that gap narrows for greedy": less(*gaps),
    "At large N, k = 1 beats k = 0 for apparent": less(paper("apparent", 1, N).hamming, apparent.hamming),
    "There, k = 1 gives apparent fewer false links": less(paper("apparent", 1, N).false, apparent.false),
    "Greedy beats MDL": less(greedy.hamming, mdl.hamming),
    "MDL finds fewer than greedy": less(mdl.found, greedy.found),
    "MDL has fewer false links than greedy": less(mdl.false, greedy.false),
    "No Γ lowers MDL's distance (by over 0.02)": within(tuned.hamming[0.4] - tuned.hamming.min(), 0, 0.02),
    "No Γ raises MDL's true positives (by over 0.02)": within(tuned.found.max() - tuned.found[0.4], 0, 0.02),
}
claims = pd.DataFrame(claims, index=["measured", "verdict"]).T
claims

# %% [markdown]
# The headlines all reproduce: nine links in ten, about half the distance of apparent TE or less, a better result from half the data, and nothing from complete TE. The one failure is the claim about Γ that we have just met.
#
# Four claims are too close to call. Three concern k at large N, where the differences are a hundredth or two. Thirty networks can't settle those, so raise `networks` if you would like to try. The fourth is that MDL makes fewer false links than greedy. That depends on the price of a link, whose constants we had to guess.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert list(np.flatnonzero(claims.verdict == "fails")) == [19]
    assert list(np.flatnonzero(claims.verdict == "too close to call")) == [12, 13, 14, 17]
    assert tuned.found[[0.1, 0.4]].round(2).tolist() == [0.81, 0.7]
    assert round(tuned.false[0.1] / tuned.false[0.4]) == 9 and tuned.found.max() < greedy.found.mean()
    assert min(paper(name, 0, 20).hamming.mean() for name in markers) > 0.9

# %% [markdown]
# ## What the paper proposed and never ran
#
# Figure 3 uses only the basic search. Chapter 2 showed a case made to order for each refinement: pruning, Kernighan-Lin, pairs, and Bonferroni's correction. Do they earn their keep on networks that weren't built for them?
#
# Thousands of pairs would need a great many shuffles, so here the p-values are calculated, as in chapter 2.

# %%
fast = {"alpha": alpha, "history": 0, "surrogate": "analytic"}
refinements = {
    "basic": {},
    "pruning": {"prune": True},
    "Kernighan-Lin": {"kernighan_lin": True},
    "pairs": {"max_group": 2},
    "Bonferroni": {"bonferroni": True},
    "pairs and Bonferroni": {"max_group": 2, "bonferroni": True},
}

# %%
refined = {name: run(ec.greedy, N, **fast, **options) for name, options in refinements.items()}
effects = pd.DataFrame({name: score(results).mean() for name, results in refined.items()}).T
effects.round(2)

# %% [markdown]
# The first row is close to our earlier result, so the calculated p-values serve. Pruning and Kernighan-Lin change almost nothing. They cure a source that was chosen as a stand-in for others, and here that is rare. These false links are plain luck, and a lucky source is still lucky when it is tested again on the same data.
#
# Pairs find nearly every link, and yet the Hamming distance gets *several times worse*. Twenty candidates make 190 pairs, and at one chance in a hundred each, some pair usually passes. Bonferroni's correction alone is worse too, for the opposite reason: it has many misses. But the two together more than halve the distance. *A wider search needs a stricter test.*
#
# ### Which rules are missed?
#
# Chapter 2's villain was XOR, where neither input says anything alone. We can sort the rules by that property. Imagine that the inputs are fair coins, and ask whether any one of them shifts the chance of the output.


# %%
def shows_alone(rule):
    """Does any one input change the share of ones in the rule's table?"""
    return any(rule.take(0, axis).sum() != rule.take(1, axis).sum() for axis in range(rule.ndim))


# %%
rows = [
    (system.rules[x].ndim, shows_alone(system.rules[x]), name, found[y, x])
    for name in ["basic", "pairs and Bonferroni"]
    for system, found in zip(systems(), (result.adjacency.to_numpy() for result in refined[name]))
    for y, x in np.argwhere(system.truth)
]
hits = pd.DataFrame(rows, columns=["inputs", "one shows alone", "search", "found"])
by_rule = hits.pivot_table("found", ["inputs", "one shows alone"], "search")
by_rule["links"] = hits[hits.search == "basic"].value_counts(["inputs", "one shows alone"])
by_rule.round(2)

# %% [markdown]
# The two searches' columns give the share of links found. The basic search never misses a lone input, and it does worst where no input shows alone. Pairs mend those rows.
#
# It may surprise you that the basic search finds most of those links anyway. The reason is that the inputs are not fair coins. If one input of an XOR is usually 0, the output usually copies the other, and that is a foothold.
#
# But such rules are few. Counted in links, most misses belong to ordinary rules of three inputs. Are they too faint to see, or did the search never ask the right question?


# %%
def passes_with_help(system, y, x):
    """Would the link from y to x pass, if we were handed x's other true inputs?"""
    others = [z for z in np.flatnonzero(system.truth[:, x]) if z != y]
    return ec.transfer_test(system.series, y, x, given=others, history=0, surrogate="analytic").p <= alpha


# %%
helped = [
    passes_with_help(system, y, x)
    for system, result in zip(systems(), refined["basic"])
    for y, x in np.argwhere(system.truth & ~result.adjacency.to_numpy())
]
print(f"{sum(helped)} of the {len(helped)} missed links would pass, given the target's other inputs.")

# %% [markdown]
# Most of them would have passed. They are in the data, but they show only once the other inputs are known, and the search stopped short of that. So there is room for a better method.
#
# ### Effect of α and of noise
#
# The paper suggests treating α as a dial. Each setting gives a point: the share of non-links reported, and the share of links found. The line through those points is called a *ROC curve*, for receiver operating characteristic. The best place to be is its top left corner. Beside it, we put α back and vary the noise.

# %%
levels, noises = [0.0001, 0.001, 0.01, 0.1], [0.03, 0.1, 0.2, 0.4]
roc, by_noise = {}, {}
for name, method in {"greedy": ec.greedy, "apparent": ec.apparent}.items():
    roc[name] = pd.DataFrame([score(run(method, N, **fast | {"alpha": a})).mean() for a in levels])
    by_noise[name] = np.transpose([score(run(method, N, flip, **fast)).hamming for flip in noises])

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8))
for name, curve in roc.items():
    style = {"color": COLORS[name], "marker": markers[name], "label": name}
    rate = curve.false * links / (nodes**2 - links)
    left.plot(rate, curve.found, **style)
    for level, point in zip(levels, zip(rate, curve.found)):
        left.annotate(level, point, (5, -10), textcoords="offset points", size=8, color=COLORS[name])
    ec.plot.band(right, noises, by_noise[name], **style)
left.set(title="ROC curve, labelled by α", xlabel="share of non-links reported")
left.set_ylabel("share of links found")
left.margins(0.1)
right.set(title="Effect of noise", xlabel="chance of a slip", ylabel="Hamming distance", ylim=(0, None))
right.legend()
plt.show()

# %% [markdown]
# On the left, greedy's curve lies above apparent's, so its lead is no accident of α = 0.01. Past that value the curve flattens, and each further hit costs many false links.
#
# The right panel holds a surprise: apparent TE gets far *worse* as the noise falls. In a quiet network, influence travels many steps without fading, so chains and common causes are everywhere. Noise is a stream of small experiments that nature runs for us. The greedy search needs much less of that help. At the noisy end the rules are drowned, and both methods fail alike.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    change = effects.hamming / effects.hamming["basic"]
    assert abs(change[["pruning", "Kernighan-Lin"]] - 1).max() < 0.05
    assert change["pairs"] > 3 and change["Bonferroni"] > 1 and change["pairs and Bonferroni"] < 0.5
    assert by_rule.basic[1, True] == 1 and sum(helped) > len(helped) / 2
    assert ((1 - by_rule.basic) * by_rule.links)[3, True] > len(helped) / 2
    assert by_noise["apparent"][:, 0].mean() > 2 * by_noise["apparent"][:, 2].mean()

# %% [markdown]
# ## A probability for every link
#
# The search fails when it commits too early. So let's not commit at all. For each target, we will weigh *every* set of up to three sources against all the others.
#
# ### Two hypotheses
#
# Start small. In eight steps, Y was off four times and X then came on once. Y was on four times, and X then came on every time. Does X listen to Y?
#
# Suppose that a lamp has some fixed chance $p$ of coming on, and that every value of that chance is equally plausible. Average over those values. The probability of one particular sequence with $a$ zeros and $b$ ones is then
#
# $$\int_0^1 (1 - p)^a\, p^b\, dp = \frac{a!\; b!}{(a + b + 1)!}.$$
#
# If X has no source, all eight steps share one chance. If Y is its source, each state of Y has its own, and we multiply their probabilities. The result is the hypothesis' *evidence*, or marginal likelihood: the probability that it gives to the data. SciPy's `betaln(a + 1, b + 1)` gives the logarithm of that fraction.


# %%
def evidence(zeros, ones):
    """The log probability of a target's values, from their counts in each state of its sources."""
    return betaln(np.add(zeros, 1), np.add(ones, 1)).sum(axis=-1)


alone, with_y = np.exp([evidence([3], [5]), evidence([3, 0], [1, 4])])
print(f"No source: 1 in {1 / alone:.0f}. With Y: 1 in {1 / with_y:.0f}.")

# %% [markdown]
# The data are five times as probable if Y is a source. Bayes' theorem says to multiply each evidence by the hypothesis' *prior*, its probability before we saw the data. Then scale the products to add up to 1. The results are the **posterior** probabilities. With a prior of one half each, the link's posterior is 5/6.
#
# No test was needed to keep out useless sources. Each one doubles the number of states, and each new state must pay to learn a chance of its own.
#
# ### Every set of sources
#
# With many candidates, each set $S$ is a hypothesis. A link's probability is the total for the sets that contain it:
#
# $$P(S \mid \text{data}) \propto P(S)\, P(\text{data} \mid S), \qquad P(Y \to X) = \sum_{S \ni Y} P(S \mid \text{data}).$$
#
# Here is that sum for one target, in plain loops. Each size of set gets an equal share of the prior, which the sets of that size divide among them.


# %%
def set_evidence(series, sources, target):
    """The log evidence that these are the target's sources."""
    counts = np.zeros((2,) * (1 + len(sources)))  # [target's next value, first source, second source, ...]
    for before, after in pairwise(series):
        counts[after[target], *before[list(sources)]] += 1
    return evidence(counts[0].ravel(), counts[1].ravel())


def source_chances(series, target):
    """Each node's probability of being a source of the target."""
    sets = [chosen for size in range(4) for chosen in combinations(range(nodes), size)]
    logs = [set_evidence(series, chosen, target) - np.log(comb(nodes, len(chosen))) for chosen in sets]
    posterior = softmax(logs)  # exponentiate, and scale to add up to 1
    return np.array([sum(p for p, chosen in zip(posterior, sets) if y in chosen) for y in range(nodes)])


# %%
slowly = source_chances(series.astype(int), node)
print(f"Node {node}'s true sources are {np.flatnonzero(truth[:, node]).tolist()}. The likeliest are")
pd.Series(slowly).nlargest(4).round(2).to_dict()

# %% [markdown]
# Twenty nodes make 1,351 sets of up to three, and we have many networks to do. So here is the same sum with arrays, which counts for all the sets of one size and all the targets at once. You may skim it: it gives the same numbers.


# %%
def count(series, sets):
    """How often each target was next 0, and next 1, as two arrays [set, target, state of the set]."""
    size = sets.shape[1]
    states = series[:-1, sets] @ 2 ** np.arange(size)  # [time, set]
    masks = [(states == state).T.astype(float) for state in range(2**size)]
    return [np.stack([mask @ (series[1:] == value) for mask in masks], axis=-1) for value in (0, 1)]


# %%
def link_chances(series, evidence=evidence, prior=(0.25, 0.25, 0.25, 0.25)):
    """P(link) at [source, target]. `prior` gives the chance of having 0, 1, 2 or 3 sources."""
    weights, members = [], []
    for size in range(min(nodes, 3) + 1):
        sets = np.array(list(combinations(range(nodes), size)), int)
        weights.append(evidence(*count(series, sets)) + np.log(prior[size] / len(sets)))
        members.append(np.eye(nodes)[sets].sum(axis=1))  # 1 where a set holds a node
    posterior = softmax(np.vstack(weights), axis=0)
    return np.vstack(members).T @ posterior


# %% [markdown]
# That is the heart of `ec.posterior`. The library's version allows four sources, and learns its prior from the whole network. Here are both, on the first 100 samples of our first network.

# %%
chances = {
    "link_chances": link_chances(series[:middle]),
    "ec.posterior": ec.posterior(series[:middle]).scores,
}

# %% tags=["hide-input"]
fig, axes = plt.subplots(1, 2, figsize=(8.5, 3.9), sharey=True)
for ax, (name, matrix) in zip(axes, chances.items()):
    shades = ax.imshow(matrix, cmap="Greens", vmin=0, vmax=1)
    ax.plot(*np.nonzero(truth.T), "o", color="white", markeredgecolor="black", markersize=4)
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.set(title=name, xlabel="target", xticks=range(0, nodes, 5), yticks=range(0, nodes, 5))
axes[0].set_ylabel("source")
fig.colorbar(shades, ax=axes, label="probability of a link", shrink=0.85)
plt.show()

# %% [markdown]
# The dots are the true links. The two pictures are nearly the same. The darkest cells all have dots. The paler greens are honest doubt, which a list of links can't express.
#
# ## How much is knowable?
#
# Is a distance of 0.2 good? To tell, we need to know what is possible. Imagine an insider who knows how we made the networks, and lacks only our random numbers. The insider does the same sum, with a better prior and a better evidence.
#
# The prior is how often a node really has 0, 1, 2 or 3 inputs. For the evidence, the insider tries every rule that we might have drawn. A rule gives the data a factor of 0.8 for each step that obeys it, and 0.2 for each that doesn't. The evidence is the average over the rules.


# %%
@cache
def family(size):
    """The tables of all the rules in which every one of `size` inputs matters, as rows."""
    tables = product([0, 1], repeat=2**size)
    return np.array([t for t in tables if ec.simulate.every_input_matters(np.reshape(t, (2,) * size))])


def insider_evidence(zeros, ones):
    """The log evidence, less that of the rule "always 0", which is the same for every set."""
    votes = (ones - zeros) * np.log((1 - slip + 1e-9) / (slip + 1e-9))  # the gain if a state's entry is 1
    tables = family(int(np.log2(votes.shape[-1]))).astype("float32")
    best = votes.clip(0).sum(axis=-1)  # No rule does better, so subtracting it keeps exp from overflowing.
    logs = votes.astype("float32") @ tables.T - best[..., None].astype("float32")
    return best + np.log(np.exp(logs.clip(-60)).mean(axis=-1))


# %%
drawn = [
    ec.simulate.boolean_network(1, nodes=nodes, links=links, rng=i).truth.sum(axis=0) for i in range(100)
]
true_prior = (np.bincount(np.ravel(drawn), minlength=4) + 1) / (np.size(drawn) + 4)


def limit(series):
    """The insider's probability for each link."""
    return link_chances(series, insider_evidence, true_prior)


# %% [markdown]
# Reporting the links whose probability is over one half gives the least Hamming distance that can be expected, since each is likelier to save a miss than to add a false link. So we call the insider the *limit*. It ignores one fact: it takes the targets one at a time, and doesn't use the fact that the links add up to 40.
#
# Against it we race the basic search, the paper's own pairs with Bonferroni's correction, `ec.posterior` and `ec.infer`. On these data `infer` is the search with pairs, ending in Benjamini and Hochberg's rule at 5%. It treats a node's own past as storage, so in this race self-links count for nobody.

# %%
contenders = {
    "greedy": lambda n: run(ec.greedy, n, alpha=alpha, history=0),
    "pairs and Bonferroni": lambda n: run(ec.greedy, n, **fast, max_group=2, bonferroni=True),
    "infer": lambda n: run(ec.infer, n, max_lag=1),
    "posterior": lambda n: run(ec.posterior, n),
    "limit": lambda n: [matrix > 0.5 for matrix in run(limit, n)],
}
race = {name: [score(results(n), self_links=False) for n in lengths] for name, results in contenders.items()}

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 2, figsize=(10, 3.8))
labels = {"hamming": "Hamming distance", "fdr": "share of reported links that are false"}
for ax, (column, label) in zip(axes, labels.items()):
    for (name, scores), marker in zip(race.items(), "oxs^."):
        style = {"color": COLORS[name], "marker": marker, "ls": "--" if "pairs" in name else "-"}
        ec.plot.band(ax, lengths, np.transpose([s[column] for s in scores]), label=name, **style)
    ax.set(xlabel="N (samples)", ylabel=label, ylim=(0, None))
ax.axhline(0.05, color="0.5", linestyle=":", label="5%")
ax.legend(handlelength=3)
plt.show()

# %%
distances = pd.DataFrame({name: [s.hamming.mean() for s in scores] for name, scores in race.items()}, lengths)
distances.rename_axis("N").round(2)

# %% [markdown]
# At N = 400 the limit is almost zero. So the recording does hold nearly the whole network, and the basic search's errors are its own. `infer` makes about half as many, and `posterior` fewer still. At N = 20 even the limit is close to 1. There the fault is in the data, and no cleverness will help.
#
# The paper's own pairs with Bonferroni's correction do as well as `infer` at N = 400, and with hardly any false links. `infer`'s advantage is at 100 to 200 samples, where Bonferroni's correction is too strict. From 200 samples it gets as much as the basic search does from 400. At 20 and 50 samples the basic search is the best of the three, since it is the boldest.
#
# The right panel shows how far each list can be trusted. The basic search's α says nothing direct about that, and at N = 20 three in ten of its links are false. `infer` stays near its 5%, or below, by reporting less when it knows less. `posterior` and the limit aim at no such rate. They report whatever is more likely than not.
#
# ### Can you believe the probabilities?
#
# A forecaster is *calibrated* if it rains on 70% of the days for which she says 70%. We can check link probabilities in the same way. Gather the pairs that were given about the same probability, and count how many are links.


# %%
def reliability(chances):
    """The mean stated probability, the share of links and its error, in bins of the first."""
    pairs = pd.DataFrame({"stated": np.ravel(chances), "linked": np.ravel([s.truth for s in systems()])})
    bins = pairs.groupby(pd.cut(pairs.stated, [-1, 0.02, 0.2, 0.4, 0.6, 0.8, 0.98, 2]), observed=True)
    return bins.mean().assign(error=bins.linked.sem())


# %% tags=["hide-input"]
_, axes = plt.subplots(1, 3, figsize=(10, 3.5), sharey=True)
for ax, n in zip(axes, [lengths[len(lengths) // 4], middle, N]):
    ax.plot([0, 1], [0, 1], color="0.7", linestyle=":")
    for name, stated in [("limit", run(limit, n)), ("posterior", [r.scores for r in run(ec.posterior, n)])]:
        ax.errorbar(*reliability(stated).T.to_numpy(), color=COLORS[name], marker="o", label=name)
    ax.set(title=f"N = {n}", xlabel="stated probability")
axes[0].set(ylabel="share that are links")
axes[0].legend()
plt.show()

# %% [markdown]
# Calibrated probabilities fall on the diagonal. The limit's do, as they must if our code is right. Its error bars are wide on the right because so few pairs are still in doubt.
#
# `posterior` is too modest at N = 50, and about right at N = 100. At N = 400 it is right at both ends, but sags in the middle. It allows for faint links, as it should with real data, and these networks have almost none. How much does the sag matter?

# %%
stated, real = np.array([r.scores for r in run(ec.posterior, N)]), np.array([s.truth for s in systems()])
likely, unsure = stated > 0.5, (stated > 0.2) & (stated < 0.8)
print(f"Of {likely.sum()} pairs above one half, {stated[likely].sum():.0f} should be links.")
print(f"In fact {real[likely].sum()} are. {unsure.mean():.1%} of all pairs lie between 0.2 and 0.8.")

# %% [markdown]
# Very little, since by then few pairs are in doubt. Still, calibration is always relative to the kind of system, and we have checked only this kind.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert round(with_y / alone) == 5 and np.corrcoef([np.ravel(m) for m in chances.values()])[0, 1] > 0.97
    assert truth[chances["link_chances"] > 0.9].all() and np.allclose(slowly, link_chances(series)[:, node])
    last, fdr = distances.loc[N], {name: [s.fdr.mean() for s in scores] for name, scores in race.items()}
    assert last.limit < 0.03 and distances.limit[20] > 0.9
    assert 0.4 < last.infer / last.greedy < 0.6 and last.posterior < 0.85 * last.infer
    assert abs(last["pairs and Bonferroni"] - last.infer) < 0.015 and fdr["pairs and Bonferroni"][-1] < 0.01
    assert (distances.infer < distances["pairs and Bonferroni"] - 0.05)[[50, 100, 200]].all()
    assert (distances.greedy < distances[["infer", "pairs and Bonferroni"]].min(axis=1))[[20, 50]].all()
    assert abs(distances.infer[200] - last.greedy) < 0.02
    assert round(fdr["greedy"][0], 1) == 0.3 and max(fdr["infer"]) < 0.07
    assert abs(stated[likely].sum() - real[likely].sum()) < 0.03 * likely.sum() and unsure.mean() < 0.02

# %% [markdown]
# ## Summary
#
# - The paper's figure 3 reproduces. From 400 noisy samples the basic search finds nine links in ten, at less than half the Hamming distance of apparent TE. Complete TE finds nothing.
# - Of its refinements, only pairs matter on these networks. They do harm unless the test allows for their number. With Bonferroni's correction they do as well as `infer` at 400 samples.
# - Apparent TE needs noise to tell a link from a chain. The greedy search depends on it far less.
# - Weighing every set of sources by its evidence gives a posterior probability for each link, and comes closest to the limit.
#
# These networks are kind in ways that real ones aren't. Every node is recorded, every lag is one step, and the rules never change. Chapters 8 and 9 take such comforts away.
#
# ## Exercises
#
# **1. Count the villains.** There are 16 rules of two inputs and 256 of three. In how many does every input matter? In how many of those does no input show alone?

# %% tags=["hide-cell", "solution"]
# %%solution
for size in (2, 3):
    hidden = [not shows_alone(table.reshape((2,) * size)) for table in family(size)]
    print(f"{size} inputs: {len(hidden)} rules, and in {sum(hidden)} no input shows alone.")

# %% [markdown]
# **2. Nothing but noise.** Set the noise to 0.5, so that every node is a fair coin. How many links should the basic search report in a network? Predict, then measure. What does `posterior` report?

# %% tags=["hide-cell", "solution"]
# %%solution
coins = [system.series for system in systems(0.5)[:10]]
print(f"Predicted: α × {nodes}² = {alpha * nodes**2:.1f}")
print(f"greedy: {np.mean([len(ec.greedy(x, **fast).links) for x in coins]):.1f}")
print(f"posterior: {np.mean([len(ec.posterior(x).links) for x in coins]):.1f}")

# %% [markdown]
# **3. Best bets first.** A biologist can test only a few links. Every result has `scores` that rank all the pairs. Go down the ranking, and note the *precision*: the share of the pairs so far that are links. Draw it against the recall, for the first network at N = 100. `ec.evaluate.precision_recall` does the counting.

# %% tags=["hide-cell", "solution"]
# %%solution
for name in ["greedy", "infer", "posterior"]:
    precision, recall = ec.evaluate.precision_recall(truth, contenders[name](middle)[0], self_links=False)
    plt.step(recall, precision, color=COLORS[name], label=name)
plt.gca().set(xlabel="recall", ylabel="precision")
plt.legend(loc="lower left")
plt.show()

# %% [markdown]
# **4. A stubborn prior.** Tell `link_chances` that 97% of nodes have no source. How much does that change the expected number of links, on the shortest recording and on the longest?

# %% tags=["hide-cell", "solution"]
# %%solution
# The prior decides while the data are few. The log evidence grows with N, and soon outweighs it.
for n in (lengths[0], N):
    even, stubborn = link_chances(series[:n]), link_chances(series[:n], prior=(0.97, 0.01, 0.01, 0.01))
    print(f"N = {n}: {even.sum():.0f} links with an even prior, {stubborn.sum():.0f} with the stubborn one")

# %% [markdown]
# ### Open problems
#
# These have no solutions here.
#
# - Write an evidence that knows that all nodes share one level of noise, but has to learn that level. How much of the gap between `posterior` and the limit does it close?
# - Hide five of the twenty nodes. Which false links appear among the rest, and are the probabilities still calibrated?
# - You may hold one node at 0 or 1 for 50 further steps. Use the posterior to choose the node. Does that beat 50 more steps of watching?
#
# ## References
#
# The [bibliography](../docs/references.md) has the full entries.
#
# - Lizier and Rubinov (2012). This chapter follows their section V and figure 3.
# - Zhao, Serpedin and Dougherty (2006), for the MDL method, and Kauffman (1993), for Boolean networks as models of genes.
# - Heckerman, Geiger and Chickering (1995), for the evidence, and Friedman and Koller (2003), for summing over sets of sources.
# - Fawcett (2006), for ROC curves, and Davis and Goadrich (2006), for precision and recall.
#
# Previous: [2. The greedy search](02_greedy_algorithm.ipynb) · Next: [4. Granger causality and the ODP](04_granger_odp.ipynb)
