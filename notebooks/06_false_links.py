# %% [markdown]
# # 6. Links that are not there
#
# Previous: [5. Continuous signals](05_continuous_signals.ipynb) · Next: [7. Your own data](07_your_own_data.ipynb)
#
# Take five series that have nothing to do with each other, and ask a respectable test for their network at the 5% level. **How often should it draw an arrow?** One time in twenty, says the theory. On series that look like real prices, temperatures or spike trains, the answer is often *nearly always*.
#
# This chapter collects the ordinary ways in which that happens. For each we will watch the textbook test fail, see why, and measure what `ec.infer` does about it with no options set. Then we turn to the traps that nothing can cure. You need transfer entropy and p-values from [chapter 1](01_te_decomposition.ipynb), and least squares. By the end you will know what a link from `infer` promises, and what it does not.

# %% tags=["parameters"]
samples = 400  # N, the length of each recording
runs = 100  # recordings behind each rate
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import signal, stats

import effconn as ec

ec.plot.use_style()
rng = np.random.default_rng(seed)
NODES, time = 5, np.arange(samples)[:, None]


def expect(claim):
    """Check something that the text says, unless you have changed the parameters."""
    assert claim or (samples, runs, seed) != (400, 100, 0)


# %% [markdown]
# ## Strangers
#
# All our recordings start from one recipe. Each node is fresh noise plus a weighted sum of its *own* last few values, which is called an **autoregression**. No node ever sees another, so every link that anyone reports is false.
#
# With no weights we get white noise. With a single weight of 1, each value is the last one plus a random step: a **random walk**, the usual first model of a price.


# %%
def memory(*weights, n=samples, nodes=NODES):
    noise = rng.standard_normal((n + 200, nodes))
    return signal.lfilter([1], [1, *-np.array(weights)], noise, axis=0)[200:]


def show(recordings):
    _, axes = plt.subplots(1, len(recordings), figsize=(9, 2.3))
    for ax, (name, x) in zip(axes, recordings.items()):
        ax.plot(stats.zscore(x[:, :2]) + np.array([3, -3]), linewidth=0.8)
        ax.set(title=name, xlabel="time (samples)", yticks=[3, -3], yticklabels=["Y", "X"])
    plt.show()


traps = {"white noise": memory, "random walks": lambda: memory(1)}
show({name: make() for name, make in traps.items()})

# %% [markdown]
# Two of the five nodes are shown. Nobody would see a connection on the left. On the right the eye starts to tell stories, because two slow curves can hardly avoid rising or falling together for a while.
#
# ## The textbook test
#
# Does Y help to predict X? Remove from X whatever its own past explains, and do the same to the last value of Y. What a regression leaves is a **residual**. If the two residuals have correlation $r$, the transfer entropy is $-\tfrac12 \log_2 (1 - r^2)$, and the evidence for it is the **z-score**
#
# $$z = \frac{\sum_t r_Y(t)\, r_X(t)}{\sqrt{N}\, \sigma_Y\, \sigma_X} = r \sqrt{N}.$$
#
# Theory says that with no link, $z$ follows the standard bell curve, and is rarely beyond ±2.


# %%
def residuals(x, k=1, also=()):
    """Y one step ago and X now, less what X's last k values and the series in `also` explain."""
    source, target, n = x[:, 0], x[:, 1], len(x)
    past = [target[k - lag : n - lag] for lag in range(1, k + 1)]
    known = np.column_stack([np.ones(n - k), *past, *(series[k:] for series in also)])
    both = np.column_stack([source[k - 1 : -1], target[k:]])
    return (both - known @ np.linalg.lstsq(known, both)[0]).T


def z_score(r_y, r_x):
    return r_y @ r_x / (np.sqrt(len(r_x)) * r_y.std() * r_x.std())


x = memory(1)
r = z_score(*residuals(x)) / np.sqrt(samples - 1)
assert np.isclose(-np.log2(1 - r**2) / 2, ec.transfer_entropy(x, 0, 1))

# %% [markdown]
# Every trap in this chapter is a way for $z$ to spread wider than that bell curve. So our instrument is a histogram: make many unlinked recordings, compute $z$ on each, and compare. A cure is anything that brings the spread back to 1.


# %%
def compare(make, tests):
    """A histogram of each test's z on the same unlinked recordings. Returns the spreads."""
    recordings, grid = [make() for _ in range(5 * runs)], np.linspace(-8, 8, 49)
    z = pd.DataFrame({name: map(test, recordings) for name, test in tests.items()})
    spreads = np.sqrt((z**2).mean())
    _, ax = plt.subplots(figsize=(7, 2.4))
    for name, color in zip(z, [ec.plot.COLORS["apparent"], ec.plot.COLORS["infer"]]):
        label = f"{name}: spread {spreads[name]:.2f}"
        ax.hist(z[name].clip(-8, 8), grid, density=True, alpha=0.6, color=color, label=label)
    ax.plot(grid, stats.norm.pdf(grid), color="0.2", linewidth=1, label="what theory promises")
    ax.set(xlabel="z, with no link", ylabel="density")
    ax.legend(loc="upper left")
    plt.show()
    return spreads.to_numpy()


def textbook(x):
    return z_score(*residuals(x))


# %% [markdown]
# ## Trap 1: a memory longer than the history
#
# A brain rhythm swings like a pendulum, and to predict a pendulum you need two past values: a position and a speed. With $k = 1$ the speed is missing, so the residual of X still swings. So does Y, at about the same rate, and two such swings stay in step for a long time by accident. Monthly sales that resemble those of a year ago do the same, and so does any signal that has been through a filter.

# %%
traps["oscillators"] = lambda: memory(1.6, -0.9)
traps["filtered"] = lambda: signal.sosfiltfilt(signal.butter(4, 0.3, output="sos"), memory(), axis=0)
traps["seasonal memory"] = lambda: memory(*[0] * 11, 0.8)
before, after = compare(
    traps["oscillators"], {"k = 1": textbook, "k = 10": lambda x: z_score(*residuals(x, 10))}
)
expect(before > 2 and after < 1.1)

# %% [markdown]
# With $k = 1$ the histogram is far too wide, and a "highly significant" $z$ of 4 is an everyday event. With a long enough history the residual of X is fresh noise again, and the promise holds.
#
# **The cure** is to give each node as much of its own past as it needs. `infer` tries up to 50 lags, and keeps the number that best trades fit against size. If memory is still left in both residuals, it measures how much wider that makes $z$, from all the ways of sliding one residual along the other, and divides by that.
#
# A filtered signal brings one more danger. With enough history it can be predicted to many decimal places, and in those far digits any node can stand in for another. `infer` drowns them in a little noise, at most 3% of the signal.
#
# ## Trap 2: the clock
#
# Ice cream sales predict drownings, because both follow the summer. Whatever depends on the time alone acts as a driver of every node that feels it: a season, a trend, a new instrument that shifts all the readings, the response to a stimulus that comes at the same moment in each trial.


# %%
def season():
    return np.sin(2 * np.pi * time / 12 + rng.uniform(0, 2 * np.pi, NODES))


def evoked():
    bump = 3 * np.exp(-(((np.arange(50)[:, None] - rng.uniform(15, 30, NODES)) / 4) ** 2))
    return [memory(0.5, n=50) + bump for _ in range(samples // 25)]


traps |= {
    "season": lambda: memory(0.3) + 1.5 * season(),
    "curved trends": lambda: (
        memory(0.3) + rng.normal(0, 12, NODES) * (time / samples - rng.random(NODES)) ** 2
    ),
    "level shift": lambda: memory(0.3) + rng.normal(0, 3, NODES) * (time > rng.uniform(0.2, 0.8) * samples),
    "evoked response": evoked,
    "trial baselines": lambda: [memory(0.3, n=20) + rng.normal(0, 1.5) for _ in range(samples // 20)],
}
show({name: traps[name]() for name in ["season", "curved trends", "level shift"]})

# %% [markdown]
# Here the accident is no accident: Y really does help to predict X. X's own past gives only a noisy reading of where the season stands, and Y gives a second reading. A longer history helps a little, but the clock tells the time exactly. So let the clock into the regression.

# %%
waves = np.sin(2 * np.pi * time[:, 0] / 12), np.cos(2 * np.pi * time[:, 0] / 12)
before, after = compare(
    traps["season"], {"textbook": textbook, "with the clock": lambda x: z_score(*residuals(x, also=waves))}
)
expect(before > 3 and after < 1.1)

# %% [markdown]
# The textbook's $z$ is all over the place, and the bars at the edges hold everything beyond ±8. Two extra columns put it right.
#
# **The cure** in `infer` is the same, except that nobody tells it the period. It looks for cycles, trends, level shifts, trial baselines and evoked responses, and removes those that make a node more predictable than its own past alone does. It records what it found:

# %%
network = ec.infer(memory(0.3) + 1.5 * season() + 0.01 * time * (np.arange(NODES) < 2))
found = network.settings["safeguards"]
expect(len(found["cycles"]) == NODES and set(found["trend"]) <= {"0", "1"})
found

# %% [markdown]
# ## Trap 3: storms
#
# On a nervous day every share moves a lot, and on a quiet day none does. The directions are independent; only the sizes, the **volatility**, are shared. But the sum in $z$ is then decided by a few stormy days, so it is really a sum of far fewer than $N$ terms.
#
# The cure is to stop assuming how much the products vary, and to measure it. This is known as the **sandwich** estimate:
#
# $$z = \frac{\sum_t r_Y\, r_X}{\sqrt{\sum_t (r_Y\, r_X)^2}}.$$


# %%
def sandwich(x):
    products = np.prod(residuals(x), axis=0)
    return products.sum() / np.sqrt((products**2).sum())


traps["shared volatility"] = lambda: memory() * np.exp(memory(0.95, nodes=1) / 4)
before, after = compare(traps["shared volatility"], {"textbook": textbook, "sandwich": sandwich})
expect(before > 1.5 and after < 1.1)

# %% [markdown]
# The spread is back to 1. The same formula keeps a single glitch from making a link, since one product, however large, can't take $z$ much past 1.
#
# ## Trap 4: wandering
#
# Back to the random walks. Their history is long enough, they ignore the clock, and their steps are all alike, yet the test still fails. The bell curve comes from averaging over many independent stretches of a series, and a random walk never forgets where it has been. However long you record, you have one stretch.
#
# The cure, due to Toda and Yamamoto, is to condition on the source's *earlier* values too. What remains of Y is then its latest step, and steps do forget.


# %%
def latest_step(x):
    return z_score(*residuals(x[3:], also=[x[1:-2, 0], x[:-3, 0]]))


before, after = compare(traps["random walks"], {"textbook": textbook, "latest step only": latest_step})
expect(1.15 < before < 1.6 and after < 1.1)

# %% [markdown]
# This excess looks mild. But we are about to try 20 pairs and keep the best, which is a question about the far tail, and there a slightly wider bell makes a large difference.
#
# ## All together
#
# States and spikes have their own versions of these traps. A neuron that fires in bursts has a memory that its last spike does not reveal, and neurons whose rates drift together share a clock. You can't subtract a trend from a spike, so there `infer` conditions on the fitted rate instead, and makes the link beat rotations of its source.


# %%
def spikes(rate):
    return (rng.random((samples, NODES)) < rate).astype(int)


traps |= {
    "bursts": lambda: spikes(np.where(spikes(0.02).cumsum(axis=0) % 2, 0.7, 0.05)),
    "drifting rates": lambda: spikes(0.05 + 0.6 * time / samples),
}

# %% [markdown]
# Now the whole contest. The textbook method tests each pair's transfer entropy at $k = 1$, and is careful to divide its 5% among the 20 pairs. `infer` promises that on average at most 5% of its links are false, which is its **false discovery rate**. When there are no true links, that too means an arrow in at most 5% of recordings.


# %%
def pairwise(x):
    return ec.apparent(x, alpha=0.05 / (NODES * (NODES - 1)), history=1, surrogate="analytic")


def fooled(method, make, count=runs):
    return np.mean([len(method(make()).links) > 0 for _ in range(count)])


def bars(rates, xlabel):
    colors = {"textbook": ec.plot.COLORS["apparent"], "infer": ec.plot.COLORS["infer"]}
    ax = rates.plot.barh(color=colors, width=0.8, figsize=(7, 0.9 + 0.4 * len(rates)), legend=False)
    for container in ax.containers:
        ax.bar_label(container, fmt="%.2f", padding=3, fontsize=8)
    ax.set(xlabel=xlabel, xlim=(0, 1.08), ylim=(len(rates) - 0.5, -0.5))
    ax.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    plt.show()


# %%
methods = {"textbook": pairwise, "infer": ec.infer}
rates = pd.DataFrame(
    {label: {name: fooled(f, traps[name]) for name in traps} for label, f in methods.items()}
)
expect(rates.textbook.iloc[0] < 0.12 and (rates.textbook.iloc[1:] > 0.15).all())
expect(rates.infer.max() < 0.15 and rates.infer.mean() < 0.07)
bars(rates, "share of unlinked recordings with a link reported")
print(f"infer, over all {len(rates) * runs} recordings: {rates.infer.mean():.3f}")

# %% [markdown]
# On white noise both keep their word. Everywhere else the textbook test breaks it, often in nearly every recording, while `infer` stays near 0.05. With 100 recordings a bar, a true rate of 0.05 can come out anywhere from 0 to about 0.11.
#
# `ec.odp` and `ec.posterior` share these safeguards. They are slower, so we give them fewer recordings. `posterior` makes no promise of 5%; we count a recording against it when it is over 95% sure of a link between two nodes.


# %%
def sure(x):
    chances = ec.posterior(x).scores.to_numpy()
    return (chances[~np.eye(NODES, dtype=bool)] > 0.95).any()


*continuous, bursts, drifting = traps.values()
few = max(runs // 10, 1)
odp_rate = np.mean([fooled(lambda x: ec.odp(x, order=2), make, few) for make in continuous])
posterior_rate = np.mean([sure(make()) for make in (bursts, drifting) for _ in range(2 * few)])
expect(odp_rate < 0.12 and posterior_rate < 0.12)
print(f"odp, on the continuous traps: {odp_rate:.2f}\nposterior, on the spike trains: {posterior_rate:.2f}")

# %% [markdown]
# ## What the caution costs
#
# A method that never reports anything would win that contest. So here is a real network, a chain 0 → 1 → 2 → 3 → 4 of rather weak links. We spoil it in several ways, and count the links that each method finds. In the last case there is no chain: X follows the *difference* of two near twins, so that neither says anything alone.


# %%
def chain(n=samples, strength=0.2, drive=0, own=0.5):
    x = rng.standard_normal((n, NODES)) + drive
    for node in range(NODES):
        x[1:, node] += strength * x[:-1, node - 1] if node else 0
        x[:, node] = signal.lfilter([1], [1, -own], x[:, node])
    return x


def with_codes(x):
    x[rng.integers(len(x), size=NODES), range(NODES)] = -999
    return x


def twins():
    x = memory()
    x[:, 1] = x[:, 0] + 0.05 * x[:, 1]
    x[1:, 2] += 6 * (x[:-1, 0] - x[:-1, 1])
    return x


# %%
CHAIN, TWINS = np.eye(NODES, k=1, dtype=bool), np.zeros((NODES, NODES), bool)
TWINS[:2, 2] = True
linked = {
    "clean": (chain, CHAIN),
    "one -999 in each node": (lambda: with_codes(chain()), CHAIN),
    "strongly skewed": (lambda: np.exp(1.5 * chain()), CHAIN),
    "a tenth missing": (lambda: np.where(spikes(0.1), np.nan, chain()), CHAIN),
    "inputs that cancel": (twins, TWINS),
}


def recall(method, make, truth):
    return np.mean([method(make()).adjacency.to_numpy()[truth].mean() for _ in range(runs // 2)])


power = pd.DataFrame(
    {label: {name: recall(f, *linked[name]) for name in linked} for label, f in methods.items()}
)
expect(0 < power.textbook["clean"] - power.infer["clean"] < 0.15)
expect((power.infer - power.textbook).iloc[[1, 2, 4]].min() > 0.3)
bars(power, "share of true links found")

# %% [markdown]
# On clean data `infer` finds a little less. Part of that is the safeguards, and part is that it has to try eight lags, where the textbook test was handed the right one. Gaps cost both methods some samples.
#
# In the other rows it is the textbook test that is nearly blind. One value of -999, a common code for "missing", outweighs all the rest in a sum of squares, and so do the peaks of a skewed series. `infer` treats the first as a gap, and replaces the second by its ranks, spread along a bell curve. The twins are found by the search over pairs from [chapter 2](02_greedy_algorithm.ipynb).
#
# ## What nothing can cure
#
# So far the evidence was wrong, and better arithmetic mended it. In the next four cases the evidence is *right*. One node does help to predict another, given everything that was recorded, and still there is no wire between them.
#
# - **A hidden driver** reaches every node, and is not a function of the clock. Each node is a clue to it.
# - **Mixed sensors** each pick up some of the other nodes, as electrodes on a scalp do.
# - **Measurement noise** blurs the middle of a chain, so that its start says something that the blurred middle does not.
# - **Slow sampling** lets a signal cross several links between two samples.

# %%
long = 5 * samples
driver = memory(0.9, n=long, nodes=1)
incurable = {
    "none": lambda: chain(long, 0.5),
    "hidden driver": lambda: chain(long, 0.5, drive=driver * rng.uniform(0.5, 1, NODES)),
    "mixed sensors": lambda: chain(long, 0.5) @ (np.eye(NODES) + rng.uniform(0, 0.5, (NODES, NODES))),
    "measurement noise": lambda: chain(long, 0.5) + memory(n=long),
    "slow sampling": lambda: chain(3 * long, 0.5)[::3],
}


def judge(network):
    reported = network.adjacency.to_numpy()
    false = (reported & ~CHAIN).sum() / max(reported.sum(), 1)
    warned = any("move together" in note for note in network.notes)
    return reported[CHAIN].mean(), false, ec.evaluate.auc(CHAIN, network.scores), warned


# %%
table = {name: [judge(ec.infer(make())) for _ in range(few * 2)] for name, make in incurable.items()}
known = incurable["hidden driver"]
table["driver as covariate"] = [judge(ec.infer(known(), covariates=driver)) for _ in range(few * 2)]
columns = ["true links found", "false discovery rate", "AUC of the scores", "a note warns"]
table = pd.DataFrame(np.mean(list(table.values()), axis=1), list(table), columns)
expect(table.iloc[[0, 5], 1].max() < 0.1 and table.iloc[1:5, 1].min() > 0.15 and table.iloc[:, 2].min() > 0.8)
expect(table["a note warns"].round().tolist() == [0, 1, 1, 0, 1, 0])
table.round(2)

# %% [markdown]
# In the four middle rows the promise of 5% is badly broken. The ranking survives better: the **AUC** is the chance that a true link outscores a false one, and it stays high. When in doubt, trust the strongest links most.
#
# Three of the four leave a trace. What no past explains should be independent from node to node, and here it is not. `infer` looks for that, and says so in the network's `notes`:

# %%
print(*ec.infer(incurable["mixed sensors"]()).notes, sep="\n")

# %% [markdown]
# Measurement noise leaves no such trace, so you have to know your instruments. The last row of the table is the one real remedy: a driver that you did record can be passed as `covariates`, and it is then no longer hidden.
#
# ## Effective is not causal
#
# A link from `infer` says this and no more: *the source's past improves the prediction of the target, beyond the target's own past, the clock and the other nodes that you recorded.* Lizier and Rubinov call such a network **effective**. A barometer has an effective link to the rain, and tapping its needle will not keep you dry.
#
# To learn what a change would do, you must make the change, or know enough about the system to rule the alternatives out. An effective network tells you which changes are worth trying.
#
# ## Summary
#
# | Trap | Why it fools | What `infer` does |
# |---|---|---|
# | Rhythms, seasonal memory, bursts | The residuals still have memory | A long own past, and a test that allows for what is left |
# | Seasons, trends, shifts, evoked responses | The clock drives every node | Finds and removes them |
# | Shared volatility, glitches | A few samples decide the sum | The sandwich estimate |
# | Random walks | The record is one long stretch | Tests the source's latest step |
# | Codes for missing, skew | A few values hide the rest | A gap, or ranks |
# | Hidden drivers, mixing, slow sampling | The prediction is real | Warns in `notes`; takes `covariates` |
# | Measurement noise | The prediction is real | Nothing |
#
# ## Exercises
#
# **1. Does more data help?** Measure the spread of the textbook $z$ on random walks and on the season, with 100 samples and with 10,000. Predict first: does each shrink, stay or grow?

# %% tags=["hide-cell", "solution"]
for n in (100, 10000):
    wave = 1.5 * np.sin(2 * np.pi * np.arange(n)[:, None] / 12 + np.array([1, 0]))
    z = [[textbook(memory(1, n=n, nodes=2)), textbook(memory(n=n, nodes=2) + wave)] for _ in range(runs)]
    walks, seasons = np.sqrt(np.mean(np.square(z), axis=0))
    print(f"N = {n}: random walks {walks:.1f}, season {seasons:.1f}")
print("Wandering stays as bad, and the clock gets worse with the root of N.")

# %% [markdown]
# **2. Why not just take differences?** A common recipe replaces each series by its steps. Try the textbook method on the differences of random walks, of white noise and of the season.

# %% tags=["hide-cell", "solution"]
for name in ["random walks", "white noise", "season"]:
    print(f"{name}: {fooled(lambda x: pairwise(np.diff(x, axis=0)), traps[name]):.2f}")
print("Differences suit a random walk. Other series gain or keep a memory that k = 1 does not cover.")

# %% [markdown]
# **3. Is a stable link a true one?** `ec.stability` reruns `infer` on random parts of a recording, and gives the share of the runs that report each link. Apply it to the chain with measurement noise. Are the false links the unstable ones?

# %% tags=["hide-cell", "solution"]
stable = ec.stability(chain(10 * long, 0.5) + memory(n=10 * long), runs=5).to_numpy()
print(f"Lowest among true links: {stable[CHAIN].min():.1f}. Highest among false: {stable[~CHAIN].max():.1f}.")
expect(stable[~CHAIN].max() == 1)
print("Stability tells you about luck. An error that is built into the recording comes back every time.")

# %% [markdown]
# **4. Too many states.** Textbooks test a table of counts by comparing $2 N \ln 2$ times its bits with the $\chi^2$ distribution, here with $5 \cdot 4 \cdot 4$ degrees of freedom. That needs every cell to be well filled. Try it on two five-sided dice with 200 throws each, and then try `ec.apparent`, which permutes the source instead.

# %% tags=["hide-cell", "solution"]
dice = [rng.integers(5, size=(200, 2)) for _ in range(2 * runs)]
by_table = [stats.chi2.sf(2 * 199 * np.log(2) * ec.transfer_entropy(x, 0, 1), 80) < 0.05 for x in dice]
permuted = [ec.apparent(x, alpha=0.05, history=1, surrogate="within").adjacency.iloc[0, 1] for x in dice]
print(f"False alarms at the 5% level: χ² {np.mean(by_table):.2f}, permutation {np.mean(permuted):.2f}")
expect(np.mean(by_table) > 0.2 and np.mean(permuted) < 0.1)

# %% [markdown]
# ## References
#
# - J. T. Lizier and M. Rubinov (2012). *Multivariate construction of effective computational networks from observational data.* Preprint 25/2012, Max Planck Institute for Mathematics in the Sciences. Section I sets effective networks apart from structural ones.
# - The manual's page on [safeguards](../docs/safeguards.md) gives every rule and threshold.
#
# Previous: [5. Continuous signals](05_continuous_signals.ipynb) · Next: [7. Your own data](07_your_own_data.ipynb)
