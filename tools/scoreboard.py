"""Score the default `infer`, beside a VAR, on recordings whose wiring is known. The Makefile calls this."""

import argparse
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from joblib import cpu_count
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import effconn as ec
from effconn._util import checks
from effconn.linear.exact import redundant

DRAWS = 200  # of each kind: a budget of time, which gives each nuisance about 20
FDR = 0.05  # the VAR's, which is also the default of infer
MOST_ORDER, ROWS_A_TERM = 10, 3  # conventions, which keep AIC from orders that a short record cannot fit
PARAMETERS = ("draws", "seed", "without", "constants", "jobs")
CONSTANTS = "effconn.inference.constants"
Trials = list[np.ndarray]


class Case(NamedTuple):
    name: str
    groups: Sequence[str]  # the rows of the table in which it counts
    truth: np.ndarray
    trials: Trials


def drawn(draws: int, seed: int) -> Iterator[Case]:
    """More draws extend fewer, and any one can be made again from its name."""
    for number in range(2 * draws):
        rng, linked = seed * 10**6 + number, number % 2 == 0
        truth, series, nuisances = ec.simulate.mixed_nuisances(linked=linked, rng=rng)
        trials = series if isinstance(series, list) else [series]
        yield Case(f"mixed_nuisances(linked={linked}, rng={rng})", nuisances, truth, trials)


def stored(folder: Path) -> Iterator[Case]:
    if not (paths := sorted(folder.rglob("*.npz"))):
        raise ValueError(f"There is no .npz file in {folder}. Give DATA= a folder of recordings.")
    for path in paths:
        try:
            with np.load(path) as file:
                series, lengths, truth = file["series"].astype(float), file["lengths"], file["truth"]
            if series.shape != (lengths.sum(), len(truth)) or truth.shape != (len(truth),) * 2:
                raise ValueError("their shapes disagree")
            trials = np.split(series, lengths.cumsum()[:-1])
        except (KeyError, ValueError, TypeError, EOFError, BadZipFile) as error:
            needs = "series[time, node], the trials' lengths and truth[source, target]"
            raise ValueError(f"{path} must hold {needs}: {error}.") from error
        yield Case(str(path), [path.parent.relative_to(folder).as_posix()], truth != 0, trials)


def directed(network: ec.Network, nodes: int, fdr: float = np.inf) -> np.ndarray:
    """True at [source, target] for a lagged link or an oriented same-time link. Names are numbers."""
    reported = np.zeros((nodes, nodes), bool)
    for table in (network.links, network.same_time.query("oriented")):
        passed = table[~(table.q > fdr)]
        reported[passed.source.astype(int), passed.target.astype(int)] = True
    return reported


def default(trials: Trials, **options: Any) -> np.ndarray:
    return directed(ec.infer(trials, n_jobs=1, **options), trials[0].shape[1])


def best_order(trials: Trials) -> int:
    """The order with the least sum of the equations' AICs, all on the same rows. Gaps are interpolated."""
    lengths, nodes = [len(x) for x in trials], trials[0].shape[1]
    most = min(MOST_ORDER, int(np.median(lengths)) // 4, sum(lengths) // (ROWS_A_TERM * nodes))
    if most < 2:
        return 1
    whole = [pd.DataFrame(x).interpolate(limit_direction="both").to_numpy() for x in trials if len(x) > most]
    rows = np.vstack([np.hstack([x[most - lag : len(x) - lag] for lag in range(most + 1)]) for x in whole])
    rows = pd.DataFrame(rows)
    rows = ((rows - rows.mean()) / rows.std()).fillna(0).to_numpy()
    products, costs = rows.T @ rows, []
    for order in range(1, most + 1):
        past = slice(nodes, nodes * (order + 1))
        weights = np.linalg.lstsq(products[past, past], products[past, :nodes])[0]
        left = products.diagonal()[:nodes] - (weights * products[past, :nodes]).sum(axis=0)
        terms = order * nodes  # The correction for small samples makes it AICc.
        penalty = 2 * terms * len(rows) / max(len(rows) - terms - 2, 1)
        costs.append(len(rows) * np.log(left.clip(1e-9)).sum() + nodes * penalty)
    return 1 + int(np.argmin(costs))


def var(trials: Trials) -> np.ndarray:
    """Conditional Granger causality: each source's joint F test, then Benjamini and Hochberg's rule.

    As an analyst would, it drops a node that the others determine, lowers an order that gaps leave too few
    rows for, and tests pairs alone if there are more nodes than one regression can hold.
    """
    nodes = trials[0].shape[1]
    kept = np.setdiff1d(range(nodes), redundant(np.vstack(trials).T)[1])
    trials = [x[:, kept] for x in trials]
    recording = ec.Recording(trials, names=kept.tolist())
    for order in range(best_order(trials), 0, -1):
        with suppress(ValueError):
            return directed(ec.granger(recording, order=order, kind="conditional", alpha=FDR), nodes, FDR)
    return directed(ec.granger(recording, order=1, kind="pairwise", alpha=FDR), nodes, FDR)


def scored(case: Case, method: Callable[[Trials], np.ndarray]) -> dict[str, Any]:
    """One recording's figures. A refusal counts as reporting nothing."""
    start, refusal = time.process_time(), ""
    try:
        reported = method(case.trials)
    except ValueError as error:
        reported, refusal = np.zeros_like(case.truth), f"{case.name}: {error}"
    except Exception as error:
        error.add_note(f"The recording was {case.name}.")
        raise
    figures = {"seconds": time.process_time() - start, "refusal": refusal}
    errors = ec.evaluate.errors(case.truth, reported)
    if not errors.hits + errors.missed:
        return figures | {"any link": float(errors.false > 0)}
    f1 = 2 * errors.hits / (2 * errors.hits + errors.false + errors.missed)
    return figures | {"found": errors.recall, "false": errors.fdr, "F1": f1}


def both(case: Case, options: dict[str, Any]) -> list[dict[str, Any]]:
    methods: dict[str, Callable] = {"infer": partial(default, **options), "VAR": var}
    return [{"method": name, "group": case.groups, **scored(case, run)} for name, run in methods.items()]


def table(records: Sequence[dict[str, Any]], by_family: bool) -> pd.DataFrame:
    """Means over recordings, as a false discovery rate is. Overall, each family counts the same."""
    figures = ["found", "false", "F1", "any link", "seconds"]
    frame = pd.DataFrame(records).reindex(columns=["method", "group", *figures])
    groups = frame.explode("group").groupby(["group", "method"])
    means = groups[figures].mean()
    overall = (means if by_family else frame).groupby("method")[figures].mean().unstack()
    board = pd.concat([overall.to_frame("all").T, means.unstack()])
    board = board[[(figure, method) for figure in figures for method in ("infer", "VAR")]]
    board.insert(0, ("", "recordings"), [len(frame) // 2, *groups.size().unstack()["VAR"]])
    return board.dropna(axis=1, how="all").rename_axis(columns=[None, None])


def options_without(names: str | Sequence[str]) -> dict[str, Any]:
    if not names:
        return {}
    left_out = list(names) if isinstance(names, list | tuple) else [names]
    known = ec.infer(ec.simulate.sparse_network(100, nodes=2).series, n_jobs=1).settings["safeguards_tried"]
    for name in left_out:
        checks.one_of("Each name in without", name, known)
    return {"safeguards": [name for name in known if name not in left_out]}


def check_constants(constants: object) -> None:
    if not isinstance(constants, dict):
        raise ValueError("constants must be a mapping, as in PARAMS='constants: {NAME: 2}'.")
    for name in constants:
        checks.one_of(
            "Each name in constants", name, list(filter(str.isupper, dir(import_module(CONSTANTS))))
        )


def start_worker(module: str, constants: dict[str, Any]) -> None:
    """Load the code first, so that no recording is charged for it."""
    both(next(drawn(1, 0)), {})
    threadpool_limits(1)
    for name, value in constants.items():
        setattr(import_module(module), name, value)


def scoreboard(data: str, parameters: dict[str, Any]) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    """A title, a table and the refusals: for the draws, then for the folder."""
    for name in parameters:
        checks.one_of("Each name in PARAMS", name, PARAMETERS)
    draws, seed = parameters.get("draws", 0 if data else DRAWS), parameters.get("seed", 0)
    jobs, constants = parameters.get("jobs", cpu_count()), parameters.get("constants", {})
    for name, value, least in [("draws", draws, 0 if data else 1), ("seed", seed, 0), ("jobs", jobs, 1)]:
        checks.whole(name, value, least)
    check_constants(constants)
    files = list(stored(Path(data).expanduser())) if data else []
    job = partial(both, options=options_without(parameters.get("without", [])))
    parts = [(f"{draws} linked and {draws} unlinked draws, seed {seed}", list(drawn(draws, seed)), False)]
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, context, start_worker, (CONSTANTS, constants)) as pool:
        for title, cases, by_family in [*parts, (data, files, True)]:
            if cases:
                pairs = tqdm(pool.map(job, cases), total=len(cases), leave=False, disable=None)
                records = [record for pair in pairs for record in pair]
                refusals = [f"{r['method']} refused {r['refusal']}" for r in records if r["refusal"]]
                yield title, table(records, by_family), refusals


def main() -> None:
    from notebooks import parse_parameters  # It is slow to import, and the workers don't need it.

    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--data", "--parameters"):
        parser.add_argument(option, default="")
    options = parser.parse_args()
    try:
        for title, board, refusals in scoreboard(options.data, parse_parameters(options.parameters)):
            text = board.to_string(na_rep="-", float_format="{:.3f}".format)
            print(title, text, *refusals, "", sep="\n", flush=True)
    except (ValueError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
