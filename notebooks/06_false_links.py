# %% [markdown]
# # 6. Links that are not there
#
# Previous: [5. Continuous signals](05_continuous_signals.ipynb) · Next: [7. Your own data](07_your_own_data.ipynb)
#
# Ice cream sales predict drownings, because both follow the summer. A thermostat's dial predicts the room's temperature, because it sets it. To a test of prediction the two look alike. **How can a method refuse the first and keep the second?**
#
# This chapter answers with one principle, builds a plain `infer` from it in about thirty lines, and then measures the library's on a collection of traps. For each trap we count the false links *and* the true ones found, since a method that finds nothing also reports nothing false. You need the greedy search from [chapter 2](02_greedy_algorithm.ipynb), and least squares. By the end you will know what a link from `infer` promises, and what it does not.

# %% tags=["parameters"]
samples = 400  # N, the length of each recording
runs = 30  # recordings behind each rate
seed = 0

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import signal, stats

import effconn as ec

ec.plot.use_style()
rng, time = np.random.default_rng(seed), np.arange(samples)[:, None]
COLORS = {"VAR": ec.plot.COLORS["apparent"], "infer": ec.plot.COLORS["infer"]}


def expect(claim):
    """Check something that the text says, unless you have changed the parameters."""
    assert claim or (samples, runs, seed) != (400, 30, 0)


# %% [markdown]
# ## Two recordings
#
# Our nodes have a short memory: each keeps 0.6 of its last value and gets a fresh shock. In the first recording two such nodes are carried by one season, and neither acts on the other. In the second, someone turns a dial a few times, and a room follows it.


# %%
def remember(shocks, *weights):
    """Each node adds a weighted sum of its own last values to its shocks: an autoregression."""
    return signal.lfilter([1], [1, *-np.array(weights)], shocks, axis=0)


def summer(nodes=2):
    season = np.sin(2 * np.pi * time / 25 + rng.uniform(0, 2, nodes))
    return remember(rng.standard_normal((samples, nodes)), 0.6) + 3 * season


def thermostat(nodes=2):
    turns, settings = np.sort(rng.integers(samples, size=6)), rng.normal(0, 3, 7)
    dial = settings[np.searchsorted(turns, time[:, 0])]
    shocks = rng.standard_normal((samples, nodes - 1))
    shocks[1:, 0] += dial[:-1]
    return np.column_stack([dial + rng.normal(0, 0.05, samples), remember(shocks, 0.6)])


# %%
examples = {"a shared season": summer(), "a dial and a room": thermostat()}
_, axes = plt.subplots(1, 2, figsize=(9, 2.5))
for ax, (name, x) in zip(axes, examples.items()):
    ax.plot(stats.zscore(x) + np.array([3, -3]), linewidth=0.8)
    ax.set(title=name, xlabel="time (samples)", yticks=[3, -3], yticklabels=["source", "target"])
plt.show()

# %% [markdown]
# To ask whether the source predicts the target, we fit the target twice by least squares, without the source and with it. What a fit leaves is its **residual**. The **gain** of the new columns is how much they shrink the sum of its squares, less the 1 that each would gain by luck:
#
# $$\text{gain} = N \ln \frac{\text{squares left without}}{\text{squares left with}} - \text{number of new columns}.$$
#
# The first term is the transfer entropy of chapter 1 in another unit, $2N \ln 2$ times the bits. For one column that was fixed in advance, luck gains 10 about once in a thousand tries.

# %%
DEPTH = 13  # the samples at the start that only serve as a past


def lagged(series, lag):
    return series[DEPTH - lag : len(series) - lag]


def residual(y, known):
    """What a constant and the known columns leave of y."""
    design = np.column_stack([np.ones(len(y)), *known])
    return y - design @ np.linalg.lstsq(design, y)[0]


def gain(y, known, new):
    return len(y) * np.log(residual(y, known).var() / residual(y, known + new).var()) - len(new)


# %%
def parts(x):
    """The target's present, its last two values, and the source's last value."""
    return lagged(x[:, 1], 0), [lagged(x[:, 1], 1), lagged(x[:, 1], 2)], lagged(x[:, 0], 1)


y, own, link = parts(x := examples["a shared season"])
bits = ec.transfer_entropy(x[DEPTH - 2 :], 0, 1, history=2)
assert np.isclose(gain(y, own, [link]) + 1, 2 * len(y) * np.log(2) * bits)
{name: round(gain(y, own, [link])) for name, (y, own, link) in zip(examples, map(parts, examples.values()))}

# %% [markdown]
# Both gains are far beyond luck, and rightly so. The first source *does* help: the target's own past is a noisy reading of where the season stands, and the source is a second reading. The prediction is real. The link is not.
#
# ## Why not clean the data first?
#
# The usual advice is to subtract from each node whatever looks like a season, a trend or a shift of level, and to test what is left. Here is a cleaner for shifts. It finds the step that best fits a series, removes it, and repeats. A step's product with any column is a running sum of that column, so `cumsum` scores all the steps at once.


# %%
def best_step(y, known):
    """The column, 1 and then 0, that would add most to the known ones."""
    widths = np.arange(1, len(y) + 1)
    units = np.linalg.qr(np.column_stack([np.ones(len(y)), *known]))[0]  # the known columns, at right angles
    new = widths - (units.cumsum(axis=0) ** 2).sum(axis=1)  # the squares of each step that they don't hold
    explained = residual(y, known).cumsum() ** 2 / new.clip(0.1)
    return widths <= widths[explained.argmax()]


def cleaned(series):
    steps = []
    for _ in range(12):
        steps.append(best_step(series, steps))
    return residual(series, steps)


y, own, link = parts(np.apply_along_axis(cleaned, 0, examples["a dial and a room"]))
expect(gain(y, own, [link]) < 10)
print(f"The dial's gain, after cleaning: {gain(y, own, [link]):.0f}")

# %% [markdown]
# The link is gone. The dial *was* a few shifts of level, and the cleaner took it for dirt. The same advice would take a brain rhythm for a mains hum, and remove it. Cleaning decides what is a nuisance before any link has had its say.
#
# ## Let the explanations compete
#
# Leave the data alone, then, and treat the season or the step as a **rival**: another explanation of the same target, whose gain we can measure just as we measured the source's. Each rival proposes its best columns. The cycle's frequency is the strongest in the residual's spectrum, on a fine grid.


# %%
def rivals(series, known):
    """Columns that might explain the target in a link's place."""
    r = residual(lagged(series, 0), known)
    t, frequency = np.arange(len(r)), abs(np.fft.rfft(r, 32 * len(r))).argmax() / (32 * len(r))
    return {
        "a trend": [(t / len(r)) ** power for power in (1, 2, 3)],
        "a cycle": [np.cos(2 * np.pi * frequency * t), np.sin(2 * np.pi * frequency * t)],
        "a step": [best_step(lagged(series, 0), known)],
        "a deeper past": [lagged(series, lag) for lag in range(3, DEPTH + 1)],
    }


# %%
_, axes = plt.subplots(1, 2, figsize=(9, 2.3), layout="constrained")
gains = {}
for ax, (name, x) in zip(axes, examples.items()):
    y, own, link = parts(x)
    offers = {"the source": [link], **rivals(x[:, 1], own)}
    gains[name] = pd.Series({label: gain(y, own, new) for label, new in offers.items()})
    ax.barh(list(offers), gains[name], color=[COLORS["infer"], *["0.6"] * 4])
    ax.set(title=name, xlabel="gain", ylim=(4.5, -0.5))
plt.show()
seasonal, dialled = gains.values()
expect(seasonal["a cycle"] > seasonal["the source"] and dialled.idxmax() == "the source")

# %% [markdown]
# Now the two recordings look different. On the left the cycle explains more than the source does, and so does a deeper past, which imitates it. On the right no rival matches the dial. That is no accident. A proxy is the real thing plus noise, and noise says nothing about the target. Hence the principle of this chapter:
#
# > **A proxy cannot tell more about a target than the thing that it stands for.** So a rival has a say on a link only if it explains about as much of the target as the link does.
#
# A rival's columns may catch only a piece of the real thing, such as one harmonic of a season. So we will be generous, and ask for 0.3 of the link's gain. A rival that has a say joins the known columns, and the link must then add something to them. One step may get in beside the dial, which still has much to add. But a rival with no say is ignored even if it is significant, and that keeps many small steps from eating the dial one by one.
#
# ## Luck has more than one size
#
# One more piece is needed, because some recordings mislead with no rival at all. On a nervous day every share moves a lot, and on a quiet day none does. The directions are independent, but the sizes, the **volatility**, are shared. Take what the known columns leave of the source and of the target. The test sums the products of these two residuals, and divides by the spread that such a sum should have. The result is called $z$, and $z^2$ is about the gain plus 1. But here a few wild days decide the sum.
#
# The cure is to measure how much the products vary, and not to assume it. This is White's **sandwich** estimate:
#
# $$z = \frac{\sum_t r_\text{source}\, r_\text{target}}{\sqrt{\sum_t (r_\text{source}\, r_\text{target})^2}}.$$


# %%
def sandwich(y, known, link):
    products = residual(y, known) * residual(link, known)
    return products.sum() / np.linalg.norm(products)


def textbook_z(y, known, link):
    return np.corrcoef(residual(y, known), residual(link, known))[0, 1] * np.sqrt(len(y))


def volatile(x):
    return x * np.exp(remember(rng.standard_normal((samples, 1)), 0.95) / 4)


# %%
unlinked = [parts(volatile(rng.standard_normal((samples, 2)))) for _ in range(20 * runs)]
z = pd.DataFrame([[textbook_z(*x), sandwich(*x)] for x in unlinked], columns=["textbook", "sandwich"])
grid, (_, ax) = np.linspace(-8, 8, 49), plt.subplots(figsize=(7, 2.4))
for name, color in zip(z, COLORS.values()):
    label = f"{name}: spread {z[name].std():.2f}"
    ax.hist(z[name].clip(-8, 8), grid, density=True, alpha=0.6, color=color, label=label)
ax.plot(grid, stats.norm.pdf(grid), color="0.2", linewidth=1, label="what theory promises")
ax.set(xlabel="z, with no link", ylabel="density")
ax.legend(loc="upper left")
plt.show()
expect(z.textbook.std() > 1.5 and z.sandwich.std() < 1.1)

# %% [markdown]
# With no link, $z$ should follow the black curve, and rarely pass ±2. The textbook's is about twice as wide, so that a "highly significant" 4 turns up in about one recording in twenty. The sandwich's spread is back near 1.
#
# ## A plain `infer`
#
# We now have all four steps.
#
# 1. **Plan** the candidates, and the own past that each target is given.
# 2. **Select** sources with the greedy search of chapter 2, without its pruning, while the best gains 8.
# 3. **Challenge** each one. Admit the best rival while it gains at least `say` times what the link does, and at least 15, which the best of hundreds of steps or frequencies can nearly reach by luck. Then test the link, and multiply its p-value by the number of lags tried.
# 4. **Decide** for the whole network. Benjamini and Hochberg's rule reports as many pairs as it can while keeping the **false discovery rate**, the expected share of false links among those reported, at 5%.


# %%
def select(y, own, candidates):
    chosen = {}
    while True:
        gains = {key: gain(y, [*own, *chosen.values()], [column]) for key, column in candidates.items()}
        if gains[best := max(gains, key=gains.get)] < 8:
            return chosen
        chosen[best] = candidates[best]


def challenge(series, known, link, say):
    """The link's p-value, given the rivals that have a say."""
    y = lagged(series, 0)
    while True:
        best = max(rivals(series, known).values(), key=lambda new: gain(y, known, new))
        if gain(y, known, best) < max(say * gain(y, known, [link]), 15):
            return 2 * stats.norm.sf(abs(sandwich(y, known, link)))
        known = known + best


def plain_infer(x, lags=(1, 2), say=0.3):
    nodes = range(x.shape[1])
    p = np.ones((len(nodes), len(nodes)))
    for target in nodes:
        own = [lagged(x[:, target], lag) for lag in (1, 2)]
        candidates = {
            (node, lag): lagged(x[:, node], lag) for node in nodes if node != target for lag in lags
        }
        chosen = select(lagged(x[:, target], 0), own, candidates)
        for (source, _), link in chosen.items():
            others = [column for (node, _), column in chosen.items() if node != source]
            p[source, target] = min(
                p[source, target], len(lags) * challenge(x[:, target], own + others, link, say)
            )
    return stats.false_discovery_control(p, axis=None).reshape(p.shape) <= 0.05


# %%
for name, x in examples.items():
    network = ec.infer(x)
    expect((plain_infer(x) == network.adjacency).all(axis=None))
    print(f"{name}: plain_infer finds {np.argwhere(plain_infer(x)).tolist()}\n{network}\n")

# %% [markdown]
# Ours agrees with the library's on both. The library's also says what became of a pair that lost. It is in `network.doubtful`, with the reason, and it keeps its place in `network.scores`. If you know that the season really does travel from one node to the other, you can overrule the verdict: `safeguards=` names the rivals to use, and `safeguards=False` uses none.
#
# ### How much is "about as much"?
#
# Does the 0.3 matter? Let's vary it, on the dial and on a new trap: unlinked nodes that share a shift of level.


# %%
def shifts(nodes, count=1):
    """Levels that all jump at the same moments."""
    return (time > rng.integers(samples, size=count)) @ (
        rng.choice([-2, 2], (count, 1)) * rng.uniform(1, 2, nodes)
    )


says = [0.01, 0.03, 0.1, 0.3, 1, 3, 10]
dials = [thermostat(3) for _ in range(runs)]
shifted = [rng.standard_normal((samples, 3)) + shifts(3) for _ in range(runs)]
kept = np.array([[plain_infer(x, say=say)[0, 1] for say in says] for x in dials], float)
fooled = np.array([[plain_infer(x, say=say).any() for say in says] for x in shifted], float)

_, ax = plt.subplots(figsize=(7, 2.8))
ec.plot.band(ax, says, kept, color=COLORS["infer"], marker="o", label="the dial's link is found")
ec.plot.band(ax, says, fooled, color=COLORS["VAR"], marker="s", label="a shared shift makes a link")
ax.axvline(0.3, color="0.5", linestyle=":")
ax.set(
    xscale="log", xlabel="say: the share of the link's gain that a rival needs", ylabel="share of recordings"
)
ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
plt.show()
expect(kept[:, 0].mean() < kept[:, 4].mean() and fooled[:, 3].mean() < 0.15 < fooled[:, 5].mean())

# %% [markdown]
# With a small `say`, any significant rival gets in, and steps that imitate the dial cost it some of its links. With a large one no rival gets in, and the shift fools us. In between is a range that serves. The library takes 0.3, which leaves room for rivals that come in pieces.
#
# ## The traps
#
# The library's `infer` is the same four steps with more in each. Its plan reads a node in logs if its spread follows its level, and gives each target as deep a past as it needs. Its candidates reach up to 30 lags in a long record, and include squares and products. Its rivals include each trial's own level, a response that trials repeat, and events that hit many nodes at once. [The manual](../docs/safeguards.md) lists them all.
#
# To try it, we take five nodes with two links, 0 → 1 and 2 → 3, and spoil them in many ways. A **trial** is one short run of an experiment, or one subject's visits.
#
# | Kind of trap | Cases | The danger |
# |---|---|---|
# | Long memory | Oscillators, seasonal memory (of the value 12 samples ago), a low-pass filter, random walks | Any node with a like rhythm fills in for the target's own past |
# | Something shared in time | A season, trends, shifts, holidays, growth, growing seasons | Each node is a clue to it |
# | Trials | An evoked response (the same bump in every trial), baselines (each trial's own level) | The same |
# | Wild values | Shared volatility, -999 for a missing value | A few samples decide the test |
# | Real links that are easy to miss | Rare pulses, a long delay, a square | Finding nothing |

# %%
TRUTH = np.zeros((5, 5), bool)
TRUTH[[0, 2], [1, 3]] = True


def linked(*memory, lag=1, effect=lambda source: 0.4 * source):
    """Shocks in which each link acts, remembered with these weights."""
    shocks = rng.standard_normal((samples + 100, 5))
    shocks[lag:, [1, 3]] += effect(shocks[:-lag, [0, 2]])
    return remember(shocks, *memory or [0.5])[100:]


def pulses():
    x, on = rng.standard_normal((samples, 5)), rng.permuted(np.tile(time < 10, 2), axis=0)
    x[:, [0, 2]], x[:, [1, 3]] = on, remember(x[:, [1, 3]] + 10 * np.roll(on, 1, axis=0), 0.5)
    return x


def trials(x, length):
    return x[: len(x) // length * length].reshape(-1, length, 5)


# %%
TRAPS = {
    "none": linked,
    "oscillators": lambda: linked(1.6, -0.9),
    "seasonal memory": lambda: linked(*[0] * 11, 0.8),
    "low-pass filter": lambda: signal.filtfilt(
        *signal.butter(4, 0.3), linked(lag=3, effect=lambda s: 0.7 * s), axis=0
    ),
    "random walks": lambda: linked(1),
    "season": lambda: linked() + 3 * np.sin(2 * np.pi * time / 12 + rng.uniform(0, 7, 5)),
    "curved trends": lambda: linked() + rng.normal(0, 25, 5) * (time / samples - rng.random(5)) ** 2,
    "shared shifts": lambda: linked() + shifts(5, count=6),
    "holidays": lambda: linked() - 6 * (rng.random(time.shape) < 0.03) * rng.uniform(0.5, 1.5, 5),
    "growth": lambda: np.exp(np.cumsum(0.02 + 0.01 * linked(), axis=0)),
    "growing seasons": lambda: (1 + 3 * time / samples) * np.exp(0.1 * linked() + 0.5 * (time % 7 > 4)),
    "evoked response": lambda: trials(linked() + 4 * (abs(time % 25 - rng.integers(8, 16, 5)) < 3), 25),
    "trial baselines": lambda: trials(linked(), 20) + rng.normal(0, 2, (samples // 20, 1, 1)),
    "shared volatility": lambda: volatile(linked()),
    "-999 for missing": lambda: np.where(time == rng.integers(samples, size=5), -999, linked()),
    "rare pulses": pulses,
    "a long delay": lambda: linked(lag=17),
    "a square": lambda: linked(effect=lambda source: 0.4 * source**2),
}

# %% [markdown]
# The opponent is the textbook's method at its best: a **vector autoregression** (VAR), which regresses each node on the past of all. Its order, up to 20 lags, is chosen by Akaike's criterion (AIC): the best fit, less 2 for each coefficient. Each pair gets the conditional Granger test of [chapter 4](04_granger_odp.ipynb), with the same false discovery rate.


# %%
def var(data):
    """Conditional Granger causality, at the order that AIC prefers."""
    x = np.array(data, ndmin=3)
    most = min(20, x.shape[1] // 5, x[..., 0].size // (4 * x.shape[2]))
    now, *past = (x[:, most - lag : x.shape[1] - lag].reshape(-1, x.shape[2]) for lag in range(most + 1))
    errors = (residual(now, past[:order]) for order in range(1, most + 1))
    aic = [len(e) * np.linalg.slogdet(e.T @ e)[1] + 2 * k * x.shape[2] ** 2 for k, e in enumerate(errors, 1)]
    links = ec.granger(x, order=1 + int(np.argmin(aic)), kind="conditional", alpha=0.05).links.query(
        "q <= 0.05"
    )
    reported = np.zeros((x.shape[2],) * 2, bool)
    reported[links.source.astype(int), links.target.astype(int)] = True
    return reported


METHODS = {"VAR": var, "infer": lambda data: ec.infer(data).adjacency.to_numpy()}


# %%
def judge(reported, truth=TRUTH):
    return {"found": reported[truth].mean(), "false": (reported & ~truth).sum() / max(reported.sum(), 1)}


def compete(make, count=runs):
    """Each method's share of the links found, and of its reports that are false, on the same recordings."""
    recordings = [make() for _ in range(count)]
    return pd.concat(
        {name: pd.DataFrame(map(judge, map(f, recordings))).mean() for name, f in METHODS.items()}
    )


results = pd.DataFrame({name: compete(make) for name, make in TRAPS.items()}).T.swaplevel(axis=1)

# %%
_, axes = plt.subplots(1, 2, figsize=(9, 7.5), sharey=True, layout="constrained")
labels = {"found": "share of the true links found", "false": "share of the reported links that are false"}
for ax, (column, label) in zip(axes, labels.items()):
    results[column].plot.barh(ax=ax, color=COLORS, width=0.8, legend=False)
    for container in ax.containers:
        ax.bar_label(container, fmt="%.2f", padding=3, fontsize=7, bbox={"fc": "white", "lw": 0, "pad": 0})
    ax.set(xlabel=label, xlim=(0, 1.12), ylim=(len(results) - 0.5, -0.5))
ax.axvline(0.05, color="0.5", linestyle=":", zorder=0)
ax.legend(loc="lower right")
plt.show()
found, false = results.found, results.false
expect(false.infer.max() < 0.12 and false.VAR.median() > 0.5 and false.loc["none"].max() < 0.1)
expect(
    0.7 < found.infer.min() < 1 and found.VAR[["-999 for missing", "a long delay", "a square"]].max() < 0.2
)
results.mean().unstack().round(2)

# %% [markdown]
# Read the two panels together. With no trap, both methods find the links and keep the rate. In most traps the VAR still finds them, but buries them among false ones, while `infer` stays near the dotted 5%. With only two links a recording, each of those rates is uncertain by about 0.04.
#
# Caution has a price, and the left panel shows it: in a few traps `infer` misses a link that the VAR finds. In others it is the VAR that is blind. One value of -999 outweighs all the rest in a sum of squares. A long delay needs 25 more coefficients for every lag on the way, which AIC won't pay for. And a square is no straight line.
#
# ### With nothing to find
#
# When there are no true links, a false discovery rate of 5% means an arrow in about one recording in twenty. To test that, we run each trap again and keep only nodes 0, 2 and 4, among which there is no link. `ec.odp` also uses these rivals, so it takes the test too.

# %%
strangers = [make()[..., ::2] for make in TRAPS.values() for _ in range(max(runs // 3, 1))]
methods = METHODS | {"odp": lambda data: ec.odp(data, order=2).adjacency.to_numpy()}
alarms = pd.Series({name: np.mean([f(x).any() for x in strangers]) for name, f in methods.items()})
expect(alarms.VAR > 0.3 and alarms.infer < 0.07)
print(
    f"Share of {len(strangers)} unlinked recordings in which a link is reported:\n{alarms.round(2).to_string()}"
)

# %% [markdown]
# ## Links that are not straight
#
# Going blind is not only the fault of caution. In Lorenz's 1996 model of the weather, each node of a ring is pushed by the *product* of its neighbours:
#
# $$\frac{dx_i}{dt} = (x_{i+1} - x_{i-2})\, x_{i-1} - x_i + F.$$
#
# A straight line catches little of a product. So `infer` offers its search the squares and products of the lagged values too. They are just more columns, and cost far less than chapter 5's estimators. It turns to those estimators only for a target whose residual still shows a shape.

# %%
truth, weather = ec.simulate.lorenz96(samples, forcing=40, rng=rng)
networks = {"lines only": ec.infer(weather, estimator="gaussian"), "the default": ec.infer(weather)}
_, axes = plt.subplots(1, 2, figsize=(9, 4.4), layout="constrained")
for ax, (name, network) in zip(axes, networks.items()):
    network.plot(truth=truth, kind="matrix", ax=ax).set_title(name)
plt.show()
lines, default = (ec.evaluate.errors(truth, network) for network in networks.values())
expect(lines.recall < 0.6 and default.recall > 0.9)

# %% [markdown]
# With products the ring appears. `ec.explain` shows the terms that were found for a node, and the products among them are those of the equation.

# %%
rule = ec.explain(weather, 5, networks["the default"])
expect(rule.coefficient.get("4(t-1) × 6(t-1)", 0) > 0 > rule.coefficient.get("3(t-1) × 4(t-1)", 0))
rule[rule.index.str.contains("×|²")].round(3)

# %% [markdown]
# ## What these rivals can't explain
#
# Each rival so far was something that we could write down as columns. A noisy sensor is not, and nor is a driver that nobody recorded. They too make one node predict another with no wire between them. For those, `infer` has a rival of another kind, a model of the sensors, which is the subject of [chapter 9](09_what_the_sensors_add.ipynb).
#
# ## Effective is not causal
#
# A link from `infer` says this and no more: *the source's past improves the prediction of the target, beyond the target's own past and the other nodes that you recorded, and no rival that was tried explains that away.* Lizier and Rubinov call such a network **effective**. A barometer has an effective link to the rain, and tapping its needle will not keep you dry.
#
# To learn what a change would do, you must make the change, or know enough about the system to rule the alternatives out. An effective network tells you which changes are worth trying.
#
# ## Summary
#
# - A source can predict a target by standing in for something else: a season, a trend, the target's own deeper past.
# - Subtracting such things first also removes the real sources that resemble them.
# - So let them compete. A rival has a say only if it explains about as much as the link does, and a link that loses is kept in `doubtful`.
# - Measure the size of luck from the data, as the sandwich does.
# - Judge a method on two numbers: the links that it finds, and the share of its reports that are false.
#
# ## Exercises
#
# **1. Does more data help?** Measure the gain of the source in the shared season at 200 samples and at 20,000. Predict first: does it shrink, stay or grow?

# %% tags=["hide-cell", "solution"]
for n in (200, 20000):
    season = 3 * np.sin(2 * np.pi * np.arange(n)[:, None] / 25 + np.array([1.5, 0]))
    y, own, link = parts(remember(rng.standard_normal((n, 2)), 0.6) + season)
    print(f"N = {n}: gain {gain(y, own, [link]):.0f}")
print("It grows in step with N. The prediction is real, so more data only makes it surer.")

# %% [markdown]
# **2. A perfect proxy.** Make the source a sine wave with no noise at all, and let it truly drive the target. What does `infer` say? Could any method do better? What would you change in the experiment?

# %% tags=["hide-cell", "solution"]
for name, phase in {
    "steady": time / 4,
    "wandering": np.cumsum(rng.normal(0.25, 0.2, time.shape), axis=0),
}.items():
    room = remember(rng.standard_normal(time.shape) + np.roll(np.sin(phase), 1), 0.6)
    network = ec.infer(np.hstack([np.sin(phase), room]))
    print(f"{name}: link {network.adjacency.iloc[0, 1]}, doubtful {network.doubtful.rival.tolist()}")
print("A steady wave is the same thing as a season, so no method can tell them apart. Vary its timing.")

# %% [markdown]
# **3. Is a stable link a true one?** `ec.stability` reruns `infer` on random parts of a recording, and gives the share of the runs that report each link. Apply it to a chain of five nodes of which only every third sample was kept, so that a signal can cross two links in one step. Are the false links the unstable ones?

# %% tags=["hide-cell", "solution"]
chain = rng.standard_normal((60 * samples, 5))
for node in range(5):
    chain[:, node] = remember(chain[:, node] + (0.5 * np.roll(chain[:, node - 1], 1) if node else 0), 0.5)
stable, wired = ec.stability(chain[::3], runs=3, max_lag=3).to_numpy(), np.eye(5, k=1, dtype=bool)
print(f"Lowest among true links: {stable[wired].min():.1f}. Highest among false: {stable[~wired].max():.1f}.")
expect(stable[~wired].max() == 1)
print("Stability tells you about luck. An error that is built into the recording comes back every time.")

# %% [markdown]
# **4. Which safeguard does the work?** On the trap with holidays, try `infer` with no safeguards, with only `"shared volatility"`, and with only `"shared events"`.

# %% tags=["hide-cell", "solution"]
holidays = [TRAPS["holidays"]() for _ in range(max(runs // 3, 1))]
for used in (False, ["shared volatility"], ["shared events"]):
    rates = pd.DataFrame(judge(ec.infer(x, safeguards=used).adjacency.to_numpy()) for x in holidays).mean()
    print(f"{used}: found {rates.found:.2f}, false {rates.false:.2f}")
print("After a holiday each node is a clue to how the others will recover. The rival knows that better.")

# %% [markdown]
# ## References
#
# - J. T. Lizier and M. Rubinov (2012). *Multivariate construction of effective computational networks from observational data.* Preprint 25/2012, Max Planck Institute for Mathematics in the Sciences. Section I sets effective networks apart from structural ones.
# - The manual's page on [what `infer` does](../docs/safeguards.md) gives every rival and threshold.
#
# Previous: [5. Continuous signals](05_continuous_signals.ipynb) · Next: [7. Your own data](07_your_own_data.ipynb)
