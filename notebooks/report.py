# %% [markdown] tags=["notebook-only"]
# # The report's template
#
# `make report DATA=file.csv` runs this notebook on a file, and keeps its prose and its outputs as one web page. You can also set `data` below and run it yourself. It is a program and not a lesson: [chapter 7](07_your_own_data.ipynb) teaches the same steps.

# %% tags=["parameters"]
data = ""  # the path of your file; empty for the example
out = ""  # a folder for links.csv and network.json; empty to save nothing
reading = {}  # options of ec.read, such as {"clock": "date", "trial": "mouse", "missing": [-1]}
estimator = "auto"  # or "gaussian", "discrete", "ksg" or "kernel"
bins = None  # cut each node into this many levels, and use the discrete estimator
max_lag = None  # the longest delay to try, in samples; None to go by the record's length
fdr = 0.05  # the false discovery rate
sources = None  # the names of the nodes that may be sources; None for all
targets = None  # likewise for targets
forbid = []  # [source, target] pairs that cannot be links
covariates = None  # the names of columns to allow for, which are not part of the network
safeguards = True  # False for none, or a list of the names of those to use
stability_runs = 20  # repeats of the analysis on parts of the data
stability_seconds = 120  # start no further repeat after this much processor time
seed = 0

# %%
import time
from html import escape
from importlib.metadata import distribution
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, display

import effconn as ec
from effconn._util.wording import listed, number_of
from effconn.analysis.paragraphs import safeguard
from effconn.data.names import as_names
from effconn.network.display import verdict
from effconn.writing import write_csv

ec.plot.use_style()
EXAMPLE = Path(distribution("nitime").locate_file("nitime/data/fmri_timeseries.csv"))


# %%
def put(html):
    """Show HTML in which a `$` is not mathematics."""
    display(HTML(f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'))


def say(*paragraphs):
    """Show the paragraphs that are not empty. A `<` in a name stays text."""
    put("".join(f"<p>{escape(text)}</p>" for text in paragraphs if text))


def show(table, first=15, most=1000):
    """A table's first rows, with the rest folded away."""
    style = {"index": False, "na_rep": "", "border": 0, "float_format": "{:.3g}".format}
    rest = table[first:most]
    folded = (
        f"<details><summary>{number_of(len(rest), 'more row')}</summary>{rest.to_html(**style)}</details>"
    )
    cut = f"<p>The last {len(table) - most:,} rows are not shown.</p>" * (len(table) > most)
    put(table[:first].to_html(**style) + folded * (len(rest) > 0) + cut)


# %% [markdown]
# ## What was read
#
# Each measured signal is a **node**, each time step a **sample**, and each unbroken run of samples a **trial**. Check the account below against what you know of the file. A column of times or subject numbers should not be among the nodes, and separate sessions should be separate trials.

# %%
path = Path(data).expanduser() if data else EXAMPLE
recording = ec.read(path, **reading)
say(f"File: {path.name}", *(line.strip() for line in repr(recording).splitlines()))


# %%
def describe(name, values):
    """One row of the table of nodes."""
    known = np.unique(values[~np.isnan(values)])
    span = f"{known[0]:z.5g} to {known[-1]:z.5g}" if len(known) else "none"
    words = listed(recording.symbols.get(name, []))
    return {"node": name, "values": words or span, "distinct": len(known), "missing": np.isnan(values).sum()}


show(pd.DataFrame(map(describe, recording.names, recording.values.T)), first=8)

# %% [markdown]
# ## The series

# %% alt="Each node's values against time, in a row of its own."
ec.plot.series(recording)
plt.show()

# %% [markdown]
# Each row is one node, scaled to its own range; blanks are missing values. Look for flat stretches, lone spikes, drifts, and moments when every node jumps at once. Those often come from the instrument, and are best mended at the source.

# %% [markdown]
# ## The choices made, and why
#
# The analysis takes each node in turn as the **target**. It asks which other nodes, the **sources**, help to predict the target's next value once its own past is known. The delay from source to target, in samples, is the **lag**.

# %%
if bins and estimator not in ("auto", "discrete"):
    raise ValueError("bins is for the discrete estimator. Leave out bins or estimator.")
drivers = None if covariates is None else as_names(covariates)
options = {"estimator": ec.Discrete(bins=bins) if bins else estimator, "max_lag": max_lag, "fdr": fdr}
options |= {"sources": sources, "targets": targets, "forbid": forbid, "covariates": drivers}
options |= {"safeguards": safeguards}

network = ec.infer(recording, rng=seed, **options)
settings, links = network.settings, network.links

# %%
LINES = (
    "It sees straight lines, squares and products." if settings.get("products") else "It sees straight lines."
)
SEES = {"gaussian": LINES, "discrete": "It counts states, so it sees any rule."}
SEES["poisson"] = "It sees changes in the rate of events, at one lag or over a span."
AUTOMATIC = {
    "gaussian": "Automatic: some nodes are measurements or ratings.",
    "discrete": "Automatic: every node is words, or takes two values.",
    "poisson": "Automatic: every node is a count of sparse events.",
    "max_lag": "Automatic: as long as the record can spare.",
}
pairs_tried = settings.get("pair_search", "").replace("correlated", "if correlated").replace("lag", "at lag")


def why(option, reason):
    """Who set this option, and on what grounds."""
    return AUTOMATIC[reason] if option in settings["automatic"] else "Your choice."


kind = settings["estimator"]
depths = sorted({max(lags, default=0) for lags in settings.get("own_past", {}).values()})
depth = depths and f"{depths[0]} to " * (len(depths) > 1) + number_of(depths[-1], "sample")
choices = [
    ("Estimator", kind, f"{why('estimator', kind)} {SEES.get(kind, 'It sees nonlinear effects too.')}"),
    *(
        ("Second opinion", name, f"For {listed(nodes)}, where a regression might not do.")
        for name, nodes in settings.get("second_opinion", {}).items()
    ),
    ("Longest lag", str(settings["max_lag"]), f"{why('max_lag', 'max_lag')} Slower effects can be missed."),
    ("Own past", depth, "Chosen for each target, so that no source gets credit for the target's memory."),
    ("Sources tried in pairs", pairs_tried, "Two sources can hide each other's effects."),
    ("False discovery rate", f"{100 * fdr:g}%", "The share of reported links that may be false, on average."),
    ("Sources", listed(settings["sources"]) if sources else "", "Your choice."),
    ("Targets", listed(settings["targets"]) if targets else "", "Your choice."),
    ("Ruled out", listed([" → ".join(pair) for pair in settings["forbid"]]), "Your choice."),
    ("Covariates", listed(settings["covariates"]), "Your choice. They are allowed for, and get no links."),
]
show(pd.DataFrame([row for row in choices if row[1]], columns=["choice", "value", "why"]))

# %% [markdown]
# Unconnected series can seem linked when they share a trend, a season or a burst of noise. So the recording is searched both as it is and with such things allowed for, and the likelier version decides for each target. Where nodes move together within a sample, a link must also be stronger than with time reversed. Such steps are called **safeguards**, and any that acted are listed below.

# %%
acted = [
    (name, safeguard(name, len(nodes)), listed(nodes, 6)) for name, nodes in settings["safeguards"].items()
]
if acted:
    show(pd.DataFrame(acted, columns=["safeguard", "what was done", "at these nodes"]))
else:
    say("No safeguard needed to act.")

# %% [markdown]
# ## Can the error rate be believed?
#
# The false discovery rate is a promise, and it rests on assumptions. Each was checked on this recording. Where one fails, more of the links may be false than was promised, and the evidence ends with what to do. A check can miss a fault, above all in a short record.

# %%
if len(assumptions := network.assumptions):
    show(assumptions.assign(holds=assumptions.holds.map({True: "yes", False: "no"})), first=len(assumptions))
else:
    say("No assumption was checked with these options.")

# %% [markdown]
# ## The network

# %% alt="The network. The tables below list its links."
pairs = int(network.adjacency.sum().sum())
finding = f"{number_of(pairs, 'link') if pairs else 'No link'} passed"
finding += f", of {number_of(network.scores.count().sum(), 'source-target pair')} tested."
if pairs or len(network.same_time):
    say(finding, "In a graph, arrows run from source to target. In a matrix, they run from row to column.")
    network.plot()
    plt.show()
else:
    say(f"{finding} That does not show the nodes to be unconnected.")
    say("An effect can be too weak for a record of this length, or slower than the longest lag.")

# %% [markdown]
# A link says that the source's past improves the prediction of the target, beyond the target's own past and its other sources. It does not say that changing the source would change the target. Something unrecorded may drive both.
#
# ## Links within one sample
#
# An effect that is faster than the sampling shows as a correlation between what the past failed to predict in two nodes. These pairs are tested apart from the others, at the same false discovery rate. A pair whose lagged link is as strong with time reversed can be listed here too. A row has a direction only if it says oriented, and one that doesn't may also have an unrecorded cause.

# %%
if len(same_time := network.same_time):
    show(same_time.assign(sign=same_time.sign.map({1: "together", -1: "opposite"})), first=8)
else:
    say("No pair is linked within one sample.")

# %% [markdown]
# ## Sensors and hidden drivers
#
# Noise in a sensor, a leak between sensors or an unrecorded driver can make false links. If the data shows signs of them, a model of the sensors is fitted, and the links allow for it only if it fits closely. A share is of the node's variance.

# %%
VERDICTS = {
    "not needed": "The data showed no need for this model.",
    "not tried": "This model was not tried. It needs a regression on unfiltered numbers, and its safeguards.",
    "did not fit": "This model did not fit closely, so it was not used.",
    "too little data": "There are too few samples for a model of so many nodes.",
    "too many nodes": "There are too many nodes for this model.",
    "fitted": "This model fitted, and the links allow for it.",
}
say(VERDICTS[settings.get("sensor_model", "not tried")])
parts = {"Noise": network.noise.reset_index(), "Leaks": network.leaks, "Hidden drivers": network.drivers}
for title, table in parts.items():
    if len(table):
        say(f"{title}:")
        show(table, first=8)

# %% [markdown]
# ## Doubtful pairs
#
# These pairs would have been reported, had no other explanation been tried. The source does predict the target, but not once that explanation is allowed for. If you know that the explanation is not a nuisance but the signal, name the other safeguards in `safeguards`.

# %%
doubtful = network.doubtful.sort_values("p", kind="stable")
if len(doubtful):
    show(doubtful.drop(columns="rival"), first=8)
else:
    say("No pair lost to another explanation.")

# %% [markdown]
# ## Notes
#
# A note tells of anything else that bears on a link, or on its absence.

# %%
say(*network.notes or ["There are no notes."])

# %% [markdown]
# ## The links, and how stable they are
#
# Would the same links turn up in other data? To get an idea, the whole analysis is repeated on random parts of this recording, each about 70% of it. A link's **stability** is the share of those runs that report its pair of nodes.

# %%
runs, deadline, rng = [], time.process_time() + stability_seconds, np.random.default_rng(seed)
try:
    while pairs and len(runs) < stability_runs and time.process_time() < deadline:
        runs.append(ec.stability(recording, runs=1, rng=rng, **options))
except ValueError as refusal:
    runs = []
    say(f"Stability was not measured, because a part of the data could not be analysed alone. {refusal}")
else:
    if pairs and len(runs) < stability_runs:
        say(
            f"The limit of {stability_seconds} seconds left time for {len(runs)} of the {stability_runs} runs. "
            "Raise stability_seconds for more."
        )
stable = sum(runs) / len(runs) if runs else network.scores * np.nan
links["stability"] = [stable.loc[pair] for pair in zip(links.source, links.target)]
best = links.groupby(["source", "target"]).q.transform("min")
links = links.loc[np.lexsort([links.target, links.source, best, -links.stability])]

# %%
firm = len(links[links.stability >= 0.5].groupby(["source", "target"]))
steadiness = f"{firm or 'None'} of them came back in at least half of {number_of(len(runs), 'run')} on parts of the data."
if pairs:
    say(f"{finding} {steadiness * bool(runs)} A link has a row for each lag that passed.")
    signs = links.sign.map({1: "raises", -1: "lowers"})
    show(links.assign(sign=signs).dropna(axis=1, how="all"), first=20)
    say(
        "The column bits is the transfer entropy: how much the source adds to the prediction. p is the chance "
        "of evidence this strong if there were no link, and q is the lowest false discovery rate at which the "
        "link would be reported.",
        "The sign says whether a higher source raises or lowers the target, other things equal. Opposite signs "
        "at neighbouring lags suggest that the target follows the source's change." * bool(signs.count()),
        "Stability is a hard test. A part holds less evidence, so a real link with q above about 0.001 can fail "
        "it. A clearer link can fail too, if a similar node takes its source's place or a safeguard doubts it. "
        "Nor is stability the chance that a link is real, since a hidden driver makes stable links."
        * bool(runs),
    )
else:
    say("With no links, there is nothing to repeat.")

# %% [markdown]
# ## Where each node's next value comes from
#
# What can be predicted of a node has two parts. **Storage** comes from its own past, along with any covariates. **Transfer** is what other nodes add to that. Both are in bits: one bit is as good as halving the range of likely values. What a trend or a cycle explains counts only as far as the past predicts it.

# %% alt="A bar for each target, split into its storage and its transfer, in bits."
parts = network.decomposition
ec.plot.decomposition(parts if kind == "discrete" else parts[["storage", "transfer"]])
plt.show()

unlinked = [name for name in parts.index[parts.transfer > 0] if name not in set(links.target)]
say(
    f"On average a target has {parts.storage.mean():.2f} bits of storage and {parts.transfer.mean():.2f} of transfer.",
    "Grey is what is left unpredicted. The three parts add up to the entropy, the node's whole uncertainty."
    * (kind == "discrete"),
    f"There is transfer but no link into {listed(unlinked)}. Its sources came close, but failed the test of "
    "the whole network, so that transfer may be chance." * bool(unlinked),
)

# %%
if pairs:
    target = links.target.iloc[0]
    rule = ec.explain(recording, target, network)
    put(f"<h2>A closer look at {escape(target)}</h2>")
    if kind == "discrete":
        say("For the target of the first link: the chance of each next value, given what came before.")
        chances = rule.iloc[:, :-1].rename(columns=lambda value: f"chance of {value}")
        rule = chances.assign(samples=rule.iloc[:, -1]).sort_values("samples", ascending=False, kind="stable")
    else:
        say(
            "For the target of the first link: its next value is about the sum of these terms, each times its "
            "coefficient. (t-1) means one sample earlier. This is a plain least-squares fit, "
            "without safeguards or covariates, so use it to describe the links and not to test them."
        )
    show(rule.rename_axis(columns=None).reset_index())

# %% [markdown]
# ## A paragraph for your paper
#
# This draft is built from the settings of this run. Add what only you know: the time between samples, and anything that was done to the data before it reached the file. Report any assumption that failed, too.

# %%
repeats = (
    f" We ran the analysis {number_of(len(runs), 'more time')}, each on a random part of about 70% of the data. "
    "A link's stability is the share of those runs that reported it."
)
put(f"<blockquote>{escape(ec.methods_paragraph(network) + repeats * bool(runs))}</blockquote>")

# %% [markdown]
# It cites J. T. Lizier and M. Rubinov (2012), *Multivariate construction of effective computational networks from observational data*, Preprint 25/2012, Max Planck Institute for Mathematics in the Sciences.
#
# ## Keeping the results, and running again
#
# `links.csv` is the whole link table, for a spreadsheet. `network.json` holds the network with its scores, assumptions, notes and settings, and `effconn.load` opens it in Python. To change an option, name it in `PARAMS`. The options are `estimator`, `bins`, `max_lag`, `fdr`, `sources`, `targets`, `forbid`, `covariates`, `safeguards`, `stability_runs`, `stability_seconds` and `seed`, and `reading` for how the file is read:
#
# ```sh
# make report DATA=file.csv PARAMS='max_lag: 12, covariates: [rain], reading: {trial: mouse}'
# ```

# %%
if out:
    table_file, network_file = (Path(out).expanduser() / name for name in ("links.csv", "network.json"))
    if any(file.exists() and file.samefile(path) for file in (table_file, network_file)):
        raise ValueError(f"The results would overwrite {path.name}. Choose another folder for out.")
    table_file.parent.mkdir(parents=True, exist_ok=True)
    write_csv(links, table_file)
    network.save(network_file)
say("Both files were saved." if out else "Nothing was saved. Set out to a folder to keep the two files.")

# %% tags=["report-top"]
named = [
    f"{link.source} → {link.target} (lag {link.lag})"
    for link in links.drop_duplicates(["source", "target"]).itertuples()
]
say(
    *(line.removeprefix("- ") for line in verdict(assumptions, settings)),
    f"{number_of(len(network.names), 'node')}, {number_of(len(recording.values), 'sample')}. "
    f"{finding} {steadiness * bool(runs)}",
    f"{number_of(len(same_time), 'pair')} linked within one sample." * bool(len(same_time)),
    f"{number_of(len(doubtful), 'more pair')} lost to another explanation." * bool(len(doubtful)),
    f"{'Most stable first' if runs else 'Clearest first'}: {listed(named, 3)}." * bool(pairs),
    "Read the section Notes before you rely on this." * bool(network.notes),
)
