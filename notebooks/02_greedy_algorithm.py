# %% [markdown]
# # 2. The greedy search
#
# Previous: [1. Where does the next value come from?](01_te_decomposition.ipynb) · Next: [3. Boolean networks](03_boolean_networks.ipynb)
#
# The box has grown. It now has nine lamps, and the question is the same: **which of the other eight does X listen to?**
#
# Chapter 1 left us in a bind. To judge one lamp fairly we must condition on X's other sources, and on little else. But we don't know the other sources. We could try all $2^8 = 256$ sets of lamps, but a box with a hundred lamps has more than $10^{29}$.
#
# Lizier and Rubinov's way out is the one that you would use to pick a quiz team. Take the person who knows most. Then take whoever knows most *that the team doesn't know already*, and stop when nobody adds anything. An algorithm that always takes the best next step is called **greedy**.
#
# In this chapter we write that search in a few lines, watch it work, and then try to fool it. Each way of fooling it calls for one of the paper's refinements. Then we learn to allow for the hundreds of tests that a network needs, and turn to fifty years of the US economy. You need transfer entropy and p-values from chapter 1.

# %% tags=["parameters"]
samples = 1000  # N, the length of each example's recording
slip = 0.1  # the chance that a lamp disobeys its rule, between 0 and 0.5
alpha = 0.001  # the level of each test in the examples
runs = 100  # recordings behind each small rate
repeats = 20  # recordings behind each large effect
seed = 0

# %%
import warnings
from itertools import combinations

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.datasets import macrodata

import effconn as ec

ec.book.begin()
warnings.filterwarnings("ignore", "There are too many states")  # Some tables here are sparse on purpose.
rng = np.random.default_rng(seed)

# %% [markdown]
# ## A box with a decoy
#
# X copies C, except that it does the opposite when A and B are both on. D is a decoy, a near twin of C with no wire to X. The other four lamps are bystanders. So the right answer is A, B and C.


# %% tags=["hide-input"]
def draw_wiring(links, size=2.6):
    """Draw links such as "A>X B>X C", in which a name by itself is a node with no link."""
    names = list(dict.fromkeys(links.replace(">", " ").split()))
    matrix = [[f"{source}>{target}" in links.split() for target in names] for source in names]
    _, ax = plt.subplots(figsize=(1.3 * size, size))
    ec.plot.wiring(pd.DataFrame(matrix, names, names), kind="graph", ax=ax)
    plt.show()


draw_wiring("A B C D E F X G H A>X B>X C>X C>D", size=3.2)


# %%
def coins(names, n):
    """A table of fair coins, with a column for each name."""
    return pd.DataFrame(rng.integers(2, size=(n, len(names))), columns=list(names))


def flip(lamp, chance=slip):
    """The lamp, with each value reversed with this chance."""
    return lamp ^ (rng.random(len(lamp)) < chance)


def follow(lamp):
    """A noisy copy, one step later."""
    return flip(np.roll(lamp, 1))


# %%
def make_box(n):
    """A recording of the nine lamps. D copies C within the same step, and errs one time in ten."""
    lamps = coins("ABCDEFGH", n)
    return lamps.assign(D=flip(lamps.C, 0.1), X=follow(lamps.C ^ (lamps.A & lamps.B)))


box = make_box(samples)

# %% [markdown]
# The box holds both of chapter 1's traps. D is redundant: it seems to inform X only because it resembles C. A and B work by synergy: they say nothing about X until you know C.
#
# ## A formula for luck
#
# We are about to make thousands of tests, and each would need hundreds of surrogates. Happily, we can work out what the surrogates would do.
#
# Make a table of how often each pair of values of Y and X occurs, and call a cell's count $O$. With no link we would expect $E$ there, which is N times the product of the two values' own shares. Chapter 1's mutual information is $H(X) + H(Y) - H(X, Y)$, to which each sample brings $\log_2 (O / E)$. So its average, in bits, is
#
# $$I = \frac{1}{N \ln 2} \sum_{\text{cells}} O \ln \frac{O}{E}.$$
#
# 1. With no link, $O$ is close to $E$. Put $O = E + \delta$, and expand the logarithm: $O \ln (O / E) \approx \delta + \delta^2 / 2E$.
# 2. The counts add up to N, as do their expectations, so the δs add up to 0. That leaves $2 N \ln 2 \cdot I \approx \sum \delta^2 / E$.
# 3. A count is a sum of many small chances, with a variance near its mean $E$. So $\delta / \sqrt E$ is about Gaussian, with a standard deviation of about 1.
# 4. The δs are not all free, since every row and column must keep its total. In a table of two lamps, one δ settles the other three. Each state of the conditions has a table of its own, so with $k$ lamps among the conditions there are $d = 2^k$ free ones.
#
# So with no link, $G = 2 N \ln 2 \cdot I$ behaves as a sum of $d$ squared standard Gaussians. That is called the **χ² distribution** with $d$ *degrees of freedom*. Its mean is $d$, which gives the bias that we met in chapter 1. Let's set it beside real surrogates, for the bystander E given C and X's last value.

# %% alt="The histogram of the surrogates follows the χ² curve with four degrees of freedom."
shuffled = ec.transfer_test(box, "E", "X", given="C", history=1, surrogate="within", count=5000, rng=seed)
G = 2 * samples * np.log(2) * np.append(shuffled.null, shuffled.bits)
_, ax = plt.subplots(figsize=(6.5, 2.8))
_, edges, _ = ax.hist(G, np.linspace(0, 20, 41), density=True, color="0.75", label="5,000 surrogates")
ax.plot(edges, stats.chi2.pdf(edges, 4), color="black", label="χ² with 4 degrees of freedom")
ax.set(xlabel="G", ylabel="density")
ax.legend()
plt.show()
print(f"p = {shuffled.p:.2f} by surrogates, and {stats.chi2.sf(G[-1], 4):.2f} by the formula")

# %% [markdown]
# The library calls this `surrogate="analytic"`. It is quick, and has no random draws. But the argument needs independent samples, and a handful of them in most cells. Where the counts are small the library corrects the formula, and where the samples have memory only rotation is safe.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells. They run only at the default parameters.
at_defaults = (samples, slip, alpha, runs, repeats, seed) == (1000, 0.1, 0.001, 100, 20, 0)
if at_defaults:
    analytic = ec.transfer_test(box, "E", "X", given="C", history=1, surrogate="analytic")
    assert (
        np.allclose([shuffled.p, analytic.p], stats.chi2.sf(G[-1], 4), atol=0.02) and abs(G.mean() - 4) < 0.15
    )

# %% [markdown]
# ## The search in a few lines
#
# We keep a list of the *selected* sources. The other nodes are the *candidates*. The paper's basic method has four steps:
#
# 1. Start with nothing selected.
# 2. Measure each candidate's transfer entropy to X, given those selected.
# 3. Select the candidate with the most bits, among those that are significant.
# 4. Repeat steps 2 and 3 until no candidate is significant.
#
# The paper tests with shuffled surrogates, and we use the formula. Step 2 scores groups of candidates. For now each group is a single lamp.


# %%
def as_recording(table):
    """The table in the library's own form. It would convert it for us, but this is quicker."""
    return ec.Recording(table.to_numpy(int), names=list(table))


def test(data, group, given):
    """The bits and the p-value of a group's transfer entropy to X, given other lamps."""
    return ec.transfer_test(
        as_recording(data), list(group), "X", given=given, history=1, surrogate="analytic"
    )


# %%
def score(data, selected, size=1):
    """Step 2: test every group of candidates of this size."""
    candidates = [name for name in data if name not in ["X", *selected]]
    return {group: test(data, group, selected) for group in combinations(candidates, size)}


def best(scores):
    """Step 3: the significant group with the most bits, or an empty one."""
    significant = [group for group in scores if scores[group].p <= alpha]
    return max(significant, key=lambda group: scores[group].bits, default=())


# %%
def search(data):
    """Steps 1 to 4: X's sources, in the order of their selection."""
    selected = []
    while group := best(score(data, selected)):
        selected += group
    return selected


search(box)

# %% [markdown]
# It finds all three sources and passes over the decoy. When it stops, no other lamp adds anything that we can detect. That is the paper's aim: a small set of sources, given which X is conditionally independent of each of the rest.
#
# The library's version, `ec.greedy`, runs this search with each node in turn as the target, and returns a `Network`. Its *trace* is the record of every decision.


# %%
def greedy(data, **options):
    """The library's search, with this chapter's settings unless others are given."""
    return ec.greedy(data, **{"alpha": alpha, "history": 1, "surrogate": "analytic", **options})


def sources(network):
    """The names of X's sources."""
    links = network.links
    return sorted(links.source[links.target == "X"])


def trace(network):
    """The decisions that were made about X."""
    steps = network.trace.query("target == 'X'").set_index("step")
    return steps[["move", "source", "bits"]].round(3).assign(p=steps.p.map("{:.1g}".format))


# %%
trace(greedy(box))

# %% [markdown]
# The last row is the best of the remaining candidates, whose failure ended the search. A trace shows only the winners, though. To see *why* they won, let's draw every candidate in every round.


# %% tags=["hide-input"]
def draw_round(ax, data, selected):
    """Draw each candidate's bits, given the selected sources."""
    scores = score(data, selected)
    winner = best(scores)
    for (name,), result in scores.items():
        color = ec.plot.COLORS["greedy"] if name in winner else "0.3" if result.p <= alpha else "0.75"
        ax.bar(list(data).index(name), result.bits, color=color)
    ax.set(xticks=range(8), xticklabels=list(data)[:8], xlim=(-0.6, 7.6), xlabel="candidate")
    ax.set_title(f"given {', '.join(selected) or 'nothing'}: " + (f"add {winner[0]}" if winner else "stop"))


order = search(box)
fig, axes = plt.subplots(1, len(order) + 1, figsize=(10.5, 2.9), sharey=True, squeeze=False)
for step, ax in enumerate(axes[0]):
    draw_round(ax, box, order[:step])
axes[0, 0].set_ylabel("transfer entropy (bits)")
plt.show()

# %% [markdown]
# Orange is the round's winner, dark grey is significant but beaten, and light grey is not significant. The first panel is the apparent transfer entropy. Had we stopped there, we would have reported C and D: one right, one wrong and two missed.
#
# Selecting C changes everything. D collapses, since it knew nothing that C doesn't, and A and B appear from nowhere. Each later winner is worth *more* than the one before, which is the mark of synergy. In the last panel only bias remains.
#
# The orange bars are the terms of the chain rule. The search is chapter 1's decomposition, with the data choosing the order and a test deciding where to stop. Step through it below, then shorten the recording until it fails.


# %% tags=["nbval-ignore-output"]
@widgets.interact(
    step=widgets.IntSlider(1, min=1, max=len(order) + 1, continuous_update=False),
    N=widgets.IntSlider(samples, min=10, max=samples, step=10, continuous_update=False),
)
def explore(step, N):
    """Draw one round of the search, on the first N samples."""
    _, ax = plt.subplots(figsize=(6, 3))
    draw_round(ax, box[:N], search(box[:N])[: step - 1])
    ax.set(ylabel="transfer entropy (bits)", ylim=(0, max(0.35, ax.get_ylim()[1])))
    plt.show()


# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    added = trace(greedy(box)).query("move == 'add'")
    assert list(added.source) == order and order[0] == "C" and sorted(order) == ["A", "B", "C"]
    assert added.bits.is_monotonic_increasing
    assert [name for (name,), result in score(box, []).items() if result.p <= alpha] == ["C", "D"]

# %% [markdown]
# ### Effect of a short recording
#
# How does it fail? We would like a method that is short of data to say less, and never to say something false. Let's count which lamps it reports, in many short recordings.


# %%
def reported(n):
    """The share of each kind of lamp that the search reports, in a fresh box of n samples."""
    found = sources(greedy(as_recording(make_box(n))))
    kinds = {"a real source": "ABC", "the decoy": "D", "a bystander": "EFGH"}
    return {kind: np.isin(list(lamps), found).mean() for kind, lamps in kinds.items()}


shortened = {n: pd.DataFrame([reported(n) for _ in range(runs)]) for n in (50, 100, 500)}
shortened = pd.DataFrame({n: table.mean() for n, table in shortened.items()})
shortened.round(3).rename_axis(index="chance of reporting", columns="samples N")

# %% [markdown]
# Mostly it does say less. A bystander is hardly ever reported, as α = 0.001 would have it. But at every length the decoy is reported in a few recordings in a hundred, which is dozens of times α.
#
# The test has made no mistake. D really does predict X, and in a short recording it sometimes beats C by luck. Once D is selected, C has too little to add. With 500 samples C gets in too, but D stays. *The level α limits links to nodes that tell nothing. It does not limit the choice of a wrong node that tells something.*

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert shortened.loc["a real source"].is_monotonic_increasing
    assert shortened.loc["a bystander"].mean() < 0.004
    assert 0.024 < shortened.loc["the decoy", [50, 100]].mean() < 0.1

# %% [markdown]
# ### The most bits need not win
#
# Step 3 says "among those that are significant", and the words matter. Bias grows with the number of states, so a candidate with many values can top the list on luck alone. Here X follows A only faintly, and the other candidate is a bystander: a die with a hundred faces.

# %%
lamps = coins("A", samples)
dice = lamps.assign(die=rng.integers(samples // 10, size=samples), X=flip(np.roll(lamps.A, 1), 0.35))
with_die = trace(greedy(dice, estimator="discrete"))  # Count the die's faces as states.
with_die

# %% [markdown]
# The die has more bits than A, and no more than its own surrogates would. Had the search stopped at that first failure it would have found nothing. So it goes on down the list.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert list(with_die.move + " " + with_die.source) == ["reject die", "add A", "stop die"]

# %% [markdown]
# ## Three ways to fool it
#
# ### No first step: pairs and triplets
#
# Our box had a loose end to pull: C gave itself away, and the rest followed. A pure XOR has none. Each input is worthless alone, so the search stops before it starts.

# %%
draw_wiring("A>X B>X C D")


# %%
def parity(names, n):
    """Four coins, and an X that follows the XOR of those named."""
    lamps = coins("ABCD", n)
    return lamps.assign(X=follow(lamps[list(names)].sum(axis=1) % 2))


# %% [markdown]
# The paper's *step 5* says that when no single candidate passes, we try pairs, and if no pair passes, triplets. After any success we go back to single candidates.


# %%
def search_groups(data, max_group):
    """Steps 1 to 5, with groups of up to `max_group` candidates."""
    selected, size = [], 1
    while size <= max_group:
        group = best(score(data, selected, size))
        selected += group
        size = 1 if group else size + 1
    return selected


# %%
xors = {inputs: parity(inputs, samples) for inputs in ("AB", "ABC")}
for inputs, data in xors.items():
    for max_group in (1, 2, 3):
        print(f"X = {' xor '.join(inputs):13}  groups of up to {max_group}: {search_groups(data, max_group)}")

# %% [markdown]
# Pairs crack the XOR of two, but the XOR of three is as opaque to pairs as the first was to single lamps. There is no end to this ladder, and each rung is dearer: a hundred candidates make 4,950 pairs and 161,700 triplets.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    for inputs, data in xors.items():
        for size in (1, 2, 3):
            expected = list(inputs) if size >= len(inputs) else []
            assert sources(greedy(data, max_group=size)) == search_groups(data, size) == expected

# %% [markdown]
# ### A wrong first step: pruning
#
# Now let X light when A or B is on, and add a gauge G that shows the same thing a step sooner, with noise of its own. The gauge has no wire to X. But it sums up *both* real sources, so it knows more than either, and the search takes it first.

# %%
draw_wiring("A>X B>X A>G B>G")


# %%
def gauge(n):
    """X follows A or B, and so does the gauge G."""
    lamps = coins("AB", n)
    return lamps.assign(G=flip(lamps.A | lamps.B, 0.07), X=follow(lamps.A | lamps.B))


gauged = gauge(samples)
search(gauged)

# %% [markdown]
# Once A and B are selected too, the gauge is dead weight. *Step 6*, or *pruning*, tests each selected source given all the others. It drops the weakest of those that fail, and repeats.


# %%
def failing(data, selected):
    """The bits of each selected source that is not significant given the others."""
    tests = {name: test(data, [name], [other for other in selected if other != name]) for name in selected}
    return {name: result.bits for name, result in tests.items() if result.p > alpha}


def prune(data, selected):
    """Step 6: drop the weakest failing source, until none fails."""
    while bits := failing(data, selected):
        selected = [name for name in selected if name != min(bits, key=bits.get)]
    return selected


prune(gauged, search(gauged))

# %% [markdown]
# The gauge has gone from best candidate to worthless. Why drop only one source at a time? Because two twins both fail, each given the other. Dropping both would repeat the complete transfer entropy's mistake; drop one, and the other passes.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert search(gauged)[0] == "G" and sources(greedy(gauged)) == ["A", "B", "G"]
    assert sources(greedy(gauged, prune=True)) == sorted(prune(gauged, search(gauged))) == ["A", "B"]

# %% [markdown]
# ### A wrong first step that hides the right ones: Kernighan-Lin
#
# Pruning worked because the real sources were selected in the end. The paper describes a case in which they never are.

# %%
draw_wiring("Z2>X Z3>X Z2>Z1 Z3>Z1")

# %% [markdown]
# The wiring is the gauge's, but each node now shows several binary digits, made from four coins $a$, $b$, $u$ and $v$:
#
# | Node | Shows | Role |
# |---|---|---|
# | Z2 | $a$ and $u$ | a real source |
# | Z3 | $b$ and $v$ | a real source |
# | Z1 | $a$ and $b$ | a decoy, with half of each |
# | X | $a$, $b$ and $u$ xor $v$, a step later | the target |
#
# Z1 explains two of X's three digits and each real source only one, so Z1 wins. After that, all that Z2 can add is $u$, which is useless without $v$, and likewise for Z3.


# %%
def trap(n):
    """Two real sources, and a decoy that shows half of each."""
    a, b, u, v = rng.integers(2, size=(4, n))
    x = 4 * follow(a) + 2 * follow(b) + follow(u ^ v)
    return pd.DataFrame({"Z1": 2 * a + b, "Z2": 2 * a + u, "Z3": 2 * b + v, "X": x})


trapped = trap(samples)
stuck = prune(trapped, search(trapped))
stuck

# %% [markdown]
# What should the search have found? Call a set of sources *minimal* if every member is significant given the others. The paper's *goal* is the minimal set with the most collective transfer entropy. With so few nodes we can afford to score every set.


# %%
def collective(data, chosen):
    """The collective transfer entropy of a set of sources, in bits."""
    return test(data, sorted(chosen), []).bits if chosen else 0.0


# %% tags=["hide-input"]
sets = [chosen for size in (1, 2, 3) for chosen in combinations(["Z1", "Z2", "Z3"], size)]
minimal = [chosen for chosen in sets if not failing(trapped, chosen)]

fig, ax = plt.subplots(figsize=(7, 3))
for group, color, label in [(sets, "0.75", "some member fails"), (minimal, "C0", "minimal")]:
    heights = [collective(trapped, chosen) for chosen in group]
    ax.bar([", ".join(chosen) for chosen in group], heights, color=color, label=label)
ax.set(xlabel="set of sources", ylabel="collective transfer entropy (bits)")
ax.legend()
plt.show()

# %% [markdown]
# The goal is the tallest blue bar, Z2 with Z3. The search is stuck on Z1. Every addition leads to a grey bar, and every swap leads downhill.
#
# For such cases the paper suggests the method of Kernighan and Lin (1970), without details. Its idea is to go downhill for a while, in case there is a higher hill beyond. A *move* adds one node, drops one, or swaps one for another.


# %%
def moves(chosen, free):
    """Every set that is one move away, if only the free nodes may move."""
    inside, outside = sorted(free & chosen), sorted(free - chosen)
    adds, drops = [chosen | {new} for new in outside], [chosen - {old} for old in inside]
    return adds + [rest | {new} for rest in drops for new in outside] + drops


# %% [markdown]
# We walk among the minimal sets, always taking the best move on offer, *even if it loses bits*. No node may move twice. That keeps us from stepping straight back, and it brings the walk to an end.


# %%
def walk(data, start):
    """The minimal sets that are met by taking the best move, until none is left."""
    path, free = [set(start)], set(data) - {"X"}
    while options := [chosen for chosen in moves(path[-1], free) if not failing(data, sorted(chosen))]:
        path.append(max(options, key=lambda chosen: collective(data, chosen)))
        free -= path[-1] ^ path[-2]  # For sets, ^ gives the members of just one: the nodes that moved.
    return path


for chosen in walk(trapped, stuck):
    print(f"{collective(trapped, chosen):.2f} bits: {sorted(chosen)}")

# %% [markdown]
# It swaps Z1 for one real source, at a loss, and then finds the other waiting. To finish, go back to the best set on the path. If that is a new one, free all the nodes and walk again from there.


# %%
def kernighan_lin(data, start):
    """Walk from the best set so far, until a walk finds none better."""
    summit = max(walk(data, start), key=lambda chosen: collective(data, chosen))
    return sorted(summit) if summit == set(start) else kernighan_lin(data, summit)


kernighan_lin(trapped, stuck)

# %% [markdown]
# Like the greedy search itself, this is no guarantee of the best set. It is no help with a pure XOR, where neither input is a minimal set to step on.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert stuck == sources(greedy(trapped, prune=True)) == ["Z1"]
    assert minimal == [("Z1",), ("Z2",), ("Z3",), ("Z2", "Z3")]
    assert [len(chosen) for chosen in walk(trapped, stuck)] == [1, 1, 2]
    assert kernighan_lin(trapped, stuck) == sources(greedy(trapped, kernighan_lin=True)) == ["Z2", "Z3"]

# %% [markdown]
# ### How much data do the cures need?
#
# One recording proves little. Here is each case many times over, at several lengths, with and without its cure. We count a success only when the sources are exactly right.

# %%
cures = {  # a system, its true sources, and the library's options without the cure and with it
    "pairs": (lambda n: parity("AB", n), ["A", "B"], {}, {"max_group": 2}),
    "triplets": (lambda n: parity("ABC", n), ["A", "B", "C"], {"max_group": 2}, {"max_group": 3}),
    "pruning": (gauge, ["A", "B"], {}, {"prune": True}),
    "Kernighan-Lin": (trap, ["Z2", "Z3"], {"prune": True}, {"kernighan_lin": True}),
}

# %%
lengths, solved = [30, 100, 300, 1000], {}
for cure, (make, truth, without, with_it) in cures.items():
    recordings = [[as_recording(make(n)) for n in lengths] for _ in range(repeats)]
    for label, options in {"without": without, "with": with_it}.items():
        right = [[sources(greedy(data, **options)) == truth for data in row] for row in recordings]
        solved[cure, label] = np.array(right, float)

# %% tags=["hide-input"]
fig, axes = plt.subplots(1, 4, figsize=(10.5, 2.9), sharey=True)
for ax, cure in zip(axes, cures):
    for label, color in {"without": "0.5", "with": ec.plot.COLORS["greedy"]}.items():
        ec.plot.band(ax, lengths, solved[cure, label], marker="o", color=color, label=label)
    ax.set(title=cure, xscale="log", xlabel="samples N")
axes[0].set_ylabel("share exactly right")
axes[0].legend()
plt.show()

# %% [markdown]
# The bands are one standard error. With enough data each cure solves its case, while the grey lines stay near the floor: these are faults of the search, and more data does not mend them. The gauge needs the most samples, because A and B must first be found in its shadow.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert all(solved[cure, "with"][:, -1].mean() >= 0.9 for cure in cures)
    assert all(solved[cure, "without"].mean() < 0.1 for cure in cures)
    assert min(cures, key=lambda cure: solved[cure, "with"].mean()) == "pruning"

# %% [markdown]
# ## History and lags
#
# So far we have set $k = 1$ without thought. The paper offers three choices, and they ask different questions:
#
# - *A long history* credits a source only with what X's own past could not supply. It asks where *new* information comes from.
# - *A short history*, just the past values that really act on X, comes closer to asking what *causes* X.
# - *No history*, $k = 0$, assumes nothing. X's past becomes a candidate like any other, and may be selected as a *self-link*.
#
# Delays are handled in the same spirit: with `max_lag`, each node is a candidate at every lag up to that. Recall the box of chapter 1, where X copies Y or repeats its own value from two steps ago, as Z decides. W was a mere echo of X, here a slightly noisy one.

# %%
draw_wiring("Y>X Z>X X>X X>W")

# %%
x, y, z = rng.integers(2, size=(3, samples))
for t in range(2, samples):
    x[t] = (y[t - 1] if z[t - 1] else x[t - 2]) ^ (rng.random() < slip)
echo = pd.DataFrame({"X": x, "Y": y, "Z": z, "W": flip(np.roll(x, 1), 0.05)})

# %%
answers = []
for history, max_lag in [(0, 1), (1, 1), (2, 1), (0, 2)]:
    links = greedy(echo, history=history, max_lag=max_lag, prune=True).links.query("target == 'X'")
    answers.append(sorted(f"{link.source}(t-{link.lag})" for link in links.itertuples()))
    print(f"k = {history}, lags up to {max_lag}:", *answers[-1])

# %% [markdown]
# While X's value from two steps ago is out of reach, the echo stands in for it, and not even pruning objects. Either a longer history or a longer lag puts that right.
#
# The last line is the most economical answer. It conditions on the one past value that matters, and not on the one in between. Picking single lags in this way is called *non-uniform embedding* (Faes, Nollo and Porta, 2011).

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert ["".join(term[0] for term in answer) for answer in answers] == ["WYZ", "WYZ", "YZ", "XYZ"]
    assert answers[-1][0] == "X(t-2)"

# %% [markdown]
# ## Many tests, many false alarms
#
# A test at α = 0.05 raises a false alarm once in twenty tries, and a network of 20 nodes has 380 possible links to try. So we should expect 19 false links even if no lamp is wired to any other. This is the problem of *multiple comparisons*.
#
# To see what can be done, put 20 lamps in a ring. Each copies its neighbour, but so faintly that the link is hard to tell from luck.

# %%
draw_wiring(" ".join(f"{lamp:02}>{(lamp + 1) % 20:02}" for lamp in range(20)), size=5)


# %%
def ring(n=400):
    """Twenty lamps, each of which copies the one before it 58% of the time."""
    lamps = (rng.random((n, 20)) < 0.42).astype(int)  # Start with the slips, and add the copies.
    for t in range(1, n):
        lamps[t] ^= np.roll(lamps[t - 1], 1)
    return lamps


# %%
def p_values(lamps):
    """Each pair's p-value, from its apparent transfer entropy, and whether it is a real link."""
    links = ec.apparent(lamps, alpha=0.999999, history=1, surrogate="analytic").links
    p, source, target = np.ones((20, 20)), links.source.astype(int), links.target.astype(int)
    p[source, target] = links.p
    pairs = ~np.eye(20, dtype=bool)
    return p[pairs], np.roll(~pairs, 1, axis=1)[pairs]


p, real = p_values(ring())

# %% [markdown]
# We have $m = 380$ p-values, of which 20 belong to real links. Which should we report?
#
# *Bonferroni's correction* divides the level by the number of tests. Each false alarm then has a chance of $\alpha / m$, so the chance of *any* false link is at most α. That is safe, and harsh on faint links.
#
# Often we could live with a few false links, if they were a small share of the list. The expected share is the **false discovery rate**, where an empty list counts as 0. *Benjamini and Hochberg's rule* (1995) holds it to a chosen $q$:
#
# 1. Sort the p-values, and give the smallest the rank 1.
# 2. Find the last rank $r$ whose p-value is at most $q\,r / m$.
# 3. Report every pair up to that rank.
#
# Why should that work? If we report all the p-values up to $q\,r / m$, then luck supplies about $m$ times that, or $q\,r$ pairs. Out of $r$ reports, that is a share of $q$.


# %%
def benjamini_hochberg(p, q=0.05):
    """Which of these tests to report, at a false discovery rate of q."""
    ordered, ranks = np.sort(p), np.arange(1, len(p) + 1)
    under_the_line = ordered[ordered <= q * ranks / len(p)]
    return p <= under_the_line.max(initial=-1)


rules = {
    "no correction": lambda p: p <= 0.05,
    "Benjamini-Hochberg": benjamini_hochberg,
    "Bonferroni": lambda p: p <= 0.05 / len(p),
}

# %% tags=["hide-input"]
first, ranks = np.argsort(p, kind="stable")[:50], np.arange(1, 51)
fig, ax = plt.subplots(figsize=(9.5, 3.8))
for kind, look, label in [(real, "oC0", "a real link"), (~real, "xC1", "no link")]:
    ax.plot(ranks[kind[first]], p[first][kind[first]], look, label=label)
bars = [np.full(50, 0.05), 0.05 * ranks / len(p), np.full(50, 0.05 / len(p))]
for (name, rule), bar, dashes in zip(rules.items(), bars, [":", "-", "--"]):
    label = f"{name}: {np.sum(rule(p) & real)} real, {np.sum(rule(p) & ~real)} false"
    ax.plot(ranks, bar, dashes, color="0.3", linewidth=1.2, label=label)
ax.set(yscale="log", xlabel="rank", ylabel="p-value")
fig.legend(loc="outside right center")
plt.show()

# %% [markdown]
# These are the fifty smallest p-values. Each rule has its bar. Benjamini and Hochberg's is a straight line, which the logarithmic axis bends. It starts at Bonferroni's, and relaxes as the discoveries mount up.
#
# The rule's guarantee is about the average, so we should judge it on many rings.


# %%
def judge(report, real):
    """How one list of reports compares with the truth."""
    hits, false = np.sum(report & real), np.sum(report & ~real)
    return {"real links": hits, "false links": false, "false share": false / max(hits + false, 1)}


# %%
rings = [p_values(ring()) for _ in range(runs)]
judged = {name: pd.DataFrame([judge(rule(p), real) for p, real in rings]) for name, rule in rules.items()}
means = pd.DataFrame({name: table.mean() for name, table in judged.items()}).T
means.round(2)

# %% [markdown]
# The last column is the false discovery rate. With no correction, half of the list is false. Bonferroni's list is almost never wrong, but has only three or four of the 20 links. Benjamini and Hochberg's has about twice as many, and keeps close to its 5%.
#
# A pair's *q-value* is the smallest $q$ at which the rule would report it. The guarantee is proved for independent tests, and it is only as good as the p-values that go in.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert all(
        np.array_equal(benjamini_hochberg(p), stats.false_discovery_control(p) <= 0.05) for p, _ in rings
    )
    assert np.allclose(means["false share"], [0.5, 0.05, 0], atol=[0.05, 0.015, 0.02])
    assert 3 <= means["real links"]["Bonferroni"] <= 4 and 6.5 < means["real links"].iloc[1] < 8.5

# %% [markdown]
# ### The search's own false alarms
#
# The greedy search makes more tests than that, since it tries a candidate again in each round. The paper conjectures that this does no further harm, as those tests are far from independent. Let's try it on 20 unwired lamps, where every link is false. At the paper's α = 0.01, we expect 3.8 from one test of each pair.

# %%
methods = {
    "apparent": lambda data: ec.apparent(data, alpha=0.01, history=1, surrogate="analytic"),
    "greedy": lambda data: greedy(data, alpha=0.01),
    "greedy, Bonferroni": lambda data: greedy(data, alpha=0.01, bonferroni=True),
    "with pairs": lambda data: greedy(data, alpha=0.01, max_group=2),
    "with pairs, Bonferroni": lambda data: greedy(data, alpha=0.01, max_group=2, bonferroni=True),
}

# %%
unwired = rng.integers(2, size=(repeats, 400, 20))
false = pd.DataFrame(
    [{name: len(method(data).links) for name, method in methods.items()} for data in unwired]
)

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(7, 2.6))
ax.bar_label(ax.barh(list(methods), false.mean(), xerr=false.sem(), color="0.65"), fmt="%.2f", padding=4)
ax.set(xlabel="false links per network (mean and standard error)", ylim=(4.6, -0.6), xmargin=0.1)
plt.show()

# %% [markdown]
# The basic search raises about as many false alarms as the apparent transfer entropy. Its extra rounds add few, since a target gets another round only after a false link. But look at step 5. The 19 candidates make 171 pairs, each with its own chance to be lucky, and every lucky pair brings two false links. *Pairs at an uncorrected α are worse than no pairs at all*, unless real XORs are common. Here Bonferroni's correction removes every false link.
#
# Here is how the claims of the paper's section IV have fared. A cure must raise the share of right answers by two standard errors. The search must add less than one false link to a network, with the same margin. And in the hundred rings, Bonferroni's share with any false link must not be two standard errors above 0.05.

# %% tags=["hide-input"]
gains = {cure: pd.Series((solved[cure, "with"] - solved[cure, "without"])[:, -1]) for cure in cures}
extra, any_false = false.greedy - false.apparent, judged["Bonferroni"]["false links"] > 0
rows = {
    f"A case is solved by {cure}": ("gain in share right", gain, gain.mean() > 2 * gain.sem())
    for cure, gain in gains.items()
}
rows["Repeated rounds add few false links"] = ("extra per network", extra, extra.mean() + 2 * extra.sem() < 1)
rare = any_false.mean() <= 0.05 + 2 * any_false.sem()
rows["Bonferroni keeps its level"] = ("share with any", any_false, rare)
claims = pd.DataFrame(
    [(unit, v.mean(), v.sem(), "holds" if holds else "does not hold") for unit, v, holds in rows.values()],
    list(rows),
    ["measure", "mean", "error", "verdict"],
)
claims.round(2)

# %% [markdown]
# Few is not none. Raise `repeats` to 500, and you will find that the search makes about 5% more false links than the apparent transfer entropy does. But unwired lamps give it no chance to shine. Where there are real links, it clears away the chains and common causes that fool the apparent transfer entropy, and chapter 3 shows that this matters far more.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert (
        false["with pairs"].mean() > 5 * false.greedy.mean() and false.filter(like="Bonf").mean().max() < 0.3
    )
    assert all(claims.verdict == "holds")

# %% [markdown]
# ## Fifty years of the US economy
#
# Time for a box that nobody can open. The statsmodels package ships quarterly US figures from 1959 to 2009. Most of them climb year after year, so they are not stationary, and chapter 0 showed what that does. We study their *changes* instead: growth in percent or, for the two rates, the change in percentage points.

# %%
figures = macrodata.load_pandas().data
amounts = {"realgdp": "output", "realcons": "consumption", "realinv": "investment", "realgovt": "government"}
amounts |= {"realdpi": "income", "cpi": "prices", "m1": "money"}
rates = {"tbilrate": "interest rate", "unemp": "unemployment"}
levels = (100 * np.log(figures[list(amounts)])).join(figures[list(rates)])
economy = levels.rename(columns=amounts | rates).diff().dropna()

# %%
ec.plot.series(economy).set_xlabel("quarters since 1959")
plt.show()

# %% [markdown]
# There are only about 200 samples. Output and investment tend to dip together, and unemployment spikes when they do. Who moves first is much harder to see.
#
# These are measurements, not lamps, so we can't count their states. The search doesn't mind. All it needs is an *estimator*: some way to put a number on conditional mutual information. For such data the library picks the *Gaussian* one. It fits two regressions of the target, without the candidate and with it, and compares their residuals:
#
# $$I = \tfrac12 \log_2 \frac{\text{variance of the residual without}}{\text{variance of the residual with}}.$$
#
# Chapter 4 derives this. The logarithm of that ratio is also the usual measure of *Granger causality*. Barnett, Barrett and Seth (2009) showed that for Gaussian variables it is just twice the transfer entropy.
#
# We run the paper's method with its own α and a year of history and lags. Beside it we run `ec.infer`, the method that this book recommends. It is the same search, with three main additions. It chooses each history from the data, it guards against the traps of chapters 8 and 9, and it ends with Benjamini and Hochberg's rule at 5%.

# %%
published = ec.greedy(economy, alpha=0.01, history=4, max_lag=4, prune=True, surrogate="analytic")
careful = ec.infer(economy, max_lag=4)

# %% tags=["hide-input"]
results, names = {"greedy, α = 0.01": published, "infer": careful}, list(economy)
scale = plt.Normalize(0, max(result.links.bits.max() for result in results.values()))
fig, axes = plt.subplots(1, 2, figsize=(10, 4.8), sharey=True)
for ax, (title, result) in zip(axes, results.items()):
    strongest = result.links.sort_values("bits", kind="stable").groupby(["source", "target"]).tail(1)
    bits = strongest.pivot(index="source", columns="target", values="bits").reindex(
        index=names, columns=names
    )
    shades = ax.imshow(bits, cmap="viridis_r", norm=scale)
    for link in strongest.itertuples():
        place, ink = (names.index(link.target), names.index(link.source)), scale(link.bits) > 0.45
        ax.text(*place, link.lag, ha="center", va="center", color="white" if ink else "black")
    ax.hlines(np.arange(8) + 0.5, -0.5, 8.5, color="0.9", linewidth=0.8)
    ax.vlines(np.arange(8) + 0.5, -0.5, 8.5, color="0.9", linewidth=0.8)
    ax.set_xticks(range(9), names, rotation=45, ha="right")
    ax.set(title=f"{title}: {len(strongest)} links", xlabel="target", yticks=range(9), yticklabels=names)
axes[0].set_ylabel("source")
fig.colorbar(shades, ax=axes, label="transfer entropy (bits)", shrink=0.8)
plt.show()

# %% [markdown]
# Each coloured square is a link from its row to its column, and its number is its strongest lag, in quarters. Both panels use the one scale of colours.
#
# The paper's method finds plenty. But it tried 72 pairs at 4 lags, or 288 candidates, at α = 0.01, so about three of its links are expected by luck, and more if the data break the test's assumptions. Among them, consumption foretells investment and income. Only the first of those holds in both halves of the record, as exercise 5 shows.
#
# `infer` keeps only a few links, and not those two. Recessions hit every series at once, so a handful of wild quarters can make a link by themselves. Chapter 8 shows how to allow for that.
#
# Finally, the paper asks that a network *explain* its dynamics. `ec.explain` gives a target's rule in the paper's network, here as the weights of its regression, which are called *coefficients*.

# %%
rule = ec.explain(economy, "investment", published)
rule.round(2)

# %% [markdown]
# An extra 1% of consumption in one quarter foretells about 2% more investment in the next, other things equal. *Foretells* is the word. Households and firms may both be reacting to news that is in none of our nine series, with households the quicker. That would be a confounder with no gauge, and it is why we call the result an effective network and no more.

# %% tags=["remove-cell", "check"]
# Checks that the text agrees with its cells.
if at_defaults:
    assert published.adjacency.loc["consumption", ["investment", "income"]].all()
    assert careful.adjacency.sum(axis=None) < published.adjacency.sum(axis=None)
    assert not careful.adjacency.loc["consumption", ["investment", "income"]].any()
    assert round(rule.coefficient["consumption(t-1)"]) == 2

# %% [markdown]
# ## Summary
#
# - The greedy search adds the candidate with the most transfer entropy given those selected, while one is significant. That clears away redundant nodes and uncovers synergistic ones, with few conditions.
# - On a short recording it mostly says less, but it can take a near twin for the real source, whatever α is.
# - Pairs and triplets find sources that do nothing alone. Pruning removes early choices that later ones made needless. Kernighan-Lin walks escape a choice that hides better ones.
# - The history and lags must reach as far back as the system's memory, or other nodes stand in for it.
# - α is the error rate of *one* test. Bonferroni's correction limits the chance of any false link, and Benjamini and Hochberg's rule limits their expected share.
#
# Our boxes were built to make a point. The next chapter tries the search on random networks, as the paper did.
#
# ## Exercises
#
# **1. Twins.** Give the first box a lamp T that is an exact copy of C. Which of A, B, C and T fail given the others? What does `prune` keep?

# %% tags=["hide-cell", "solution"]
# %%solution
# Both twins fail, and one is kept. No recording can say which is the real source.
twinned, selected = box.assign(T=box.C), ["A", "B", "C", "T"]
print("Failing:", list(failing(twinned, selected)))
print("Kept:   ", prune(twinned, selected))

# %% [markdown]
# **2. Another way out of the trap.** Can steps 5 and 6 solve the Z1, Z2, Z3 case without Kernighan-Lin? Predict the trace, then look.

# %% tags=["hide-cell", "solution"]
# %%solution
# Given Z1, the pair is worth the third digit. Given the pair, Z1 is worth nothing.
trace(greedy(trapped, max_group=2, prune=True))

# %% [markdown]
# **3. A crooked coin.** The XOR hid its inputs perfectly because they were fair coins. Let A be on 70% of the time. Which input can the basic search now see first, A or B?

# %% tags=["hide-cell", "solution"]
# %%solution
# B comes first. With A mostly on, X is mostly the opposite of B; but B is fair, and still hides A.
crooked = coins("BC", samples).assign(A=(rng.random(samples) < 0.7).astype(int))
search(crooked.assign(X=follow(crooked.A ^ crooked.B)))

# %% [markdown]
# **4. Alone or in company.** A pair has p = 0.001, and is one of 380. Does Benjamini and Hochberg's rule report it if all the others have p = 0.5? What if ten of them have p = 0.0001?

# %% tags=["hide-cell", "solution"]
# %%solution
# Alone, it has rank 1 and must beat 0.05 / 380. In company it has rank 11, and a bar 11 times as high.
for strong in (0, 10):
    p = np.array([0.001] + [0.0001] * strong + [0.5] * (379 - strong))
    print(
        f"With {strong} strong links beside it:", "reported" if benjamini_hochberg(p)[0] else "not reported"
    )

# %% [markdown]
# **5. Does it last?** A link that is real should not depend on the decade. Run the paper's method on each half of the economy's record. Which links turn up in both?

# %% tags=["hide-cell", "solution"]
# %%solution
halves = economy[:101], economy[101:]
options = {"alpha": 0.01, "history": 4, "max_lag": 4, "prune": True, "surrogate": "analytic"}
early, late = (ec.greedy(half, **options).adjacency for half in halves)
lasting = (early & late).stack()
print(f"{early.sum(axis=None)} links early, {late.sum(axis=None)} late, and in both:")
print(*(f"{source} → {target}" for source, target in lasting.index[lasting]), sep="\n")
print("Consumption → income is among them:", bool(lasting["consumption", "income"]))

# %% [markdown]
# **6. On paper.** The die has 100 faces, and X's last value is the only condition. How many degrees of freedom does its test have? What transfer entropy should it get by luck, in 1,000 samples?

# %% tags=["hide-cell", "solution"]
# %%solution
# Each of 2 tables has 100 rows and 2 columns, and so 99 free counts. The mean of G is 198.
# The real figure is a little higher, since there are only two or three samples to a cell.
print(f"{198 / (2 * 1000 * np.log(2)):.2f} bits, against the die's {with_die.bits.iloc[0]:.2f}")

# %% [markdown]
# ### Open problems
#
# These have no solutions here.
#
# - When the decoy beats C, it does so narrowly. Make the search answer "C or D" when it can't tell them apart. How often is that answer right, and how often is it needlessly vague?
# - Each round reports the *best* of many candidates. So compare it with the best of their surrogates, as Novelli and colleagues (2019) do. Chapter 13 tries that on one round. What should it do in the later ones?
# - Build a system that defeats pairs, pruning and Kernighan-Lin together, although each source shows by itself. How few nodes does it need?
#
# ## References
#
# The [bibliography](../docs/references.md) has the full entries.
#
# - Lizier and Rubinov (2012). This chapter follows their section IV. Faes, Nollo and Porta (2011) is a forerunner, and Novelli and colleagues (2019) a descendant.
# - Kernighan and Lin (1970), who devised their method for cutting a graph in two.
# - Benjamini and Hochberg (1995), for the false discovery rate.
# - Barnett, Barrett and Seth (2009), for transfer entropy and Granger causality.
# - The economic series are `statsmodels.datasets.macrodata`, compiled by Skipper Seabold from the Federal Reserve Bank of St. Louis and the US Bureau of Labor Statistics.
#
# Previous: [1. Where does the next value come from?](01_te_decomposition.ipynb) · Next: [3. Boolean networks](03_boolean_networks.ipynb)
