"""The library's options as flags, and its messages in terms of them."""

import argparse
import re
from typing import Any

NAMES: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "NAME"}
COUNT: dict[str, Any] = {"type": int, "metavar": "N"}
SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
INFERRING: dict[str, dict[str, Any]] = {
    "estimator": {
        "metavar": "NAME",
        "help": "auto (the default), discrete, gaussian, ksg, kernel or poisson",
    },
    "bins": COUNT | {"help": "cut each node into N bins, for the discrete estimator"},
    "max_lag": COUNT | {"help": "the longest lag to try, in samples"},
    "fdr": {"type": float, "metavar": "RATE", "help": "the false discovery rate (0.05)"},
    "sources": NAMES | {"help": "the only nodes to try as sources"},
    "targets": NAMES | {"help": "the only nodes to try as targets"},
    "forbid": {"nargs": 2, "action": "append", "metavar": ("SOURCE", "TARGET"), "help": "a link to rule out"},
    "covariates": NAMES | {"help": "columns to allow for, which are not part of the network"},
    "when": {"metavar": "NAME", "help": "a column of 0 and 1, or no and yes: the rows to use as targets"},
    "safeguards": NAMES | {"help": "the only safeguards to use, such as trend cycles"},
    "rng": {"type": int, "metavar": "SEED", "help": "the random seed (0)"},
    "n_jobs": COUNT | {"help": "the number of cores to use"},
    "cache": {"metavar": "DIR", "help": "keep finished targets here, to resume an interrupted run"},
}
READING: dict[str, dict[str, Any]] = {
    "clock": NAMES | {"help": "the column or columns of times"},
    "trial": NAMES | {"help": "the column or columns that tell trials apart"},
    "names_from": {"metavar": "NAME", "help": "with one value a row, the column that names its node"},
    "nodes": NAMES | {"help": "the columns to keep"},
    "header": SWITCH | {"help": "whether the first row holds names"},
    "skip": COUNT | {"help": "the number of lines above the table"},
    "last": COUNT | {"help": "the number of the table's last line"},
    "separator": {
        "type": lambda text: text.replace(r"\t", "\t"),
        "metavar": "CHAR",
        "help": r"such as ';' or '\t'",
    },
    "decimal": {"metavar": "MARK", "help": "'.' or ','"},
    "dayfirst": SWITCH | {"help": "whether 01/02/2024 is the first of February"},
    "missing": NAMES | {"metavar": "VALUE", "help": "values that stand for a gap, such as -999"},
    "sheet": {"metavar": "NAME", "help": "the worksheet of an xlsx file"},
    "variable": {"metavar": "NAME", "help": "the array in an npz, mat or netCDF file"},
    "axes": {"metavar": "ORDER", "help": "such as node,time or trial,node,time"},
    "rate": {"type": float, "metavar": "HZ", "help": "samples a second, to show lags in units of time"},
    "bin_events": {
        "type": lambda text: text if text[-1:].isalpha() else float(text),
        "metavar": "WIDTH",
        "help": "the file lists events, such as spikes: count them in bins, such as 2ms or 1h",
    },
}
NONE_OF = dict.fromkeys(["clock", "trial", "names_from"], "there is no such column") | {
    "safeguards": "use none",
    "missing": "take no number for a gap",
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    for title, table in (("inference", INFERRING), ("reading (decided from the file unless given)", READING)):
        group = parser.add_argument_group(title, argument_default=argparse.SUPPRESS)
        for name, settings in table.items():
            flag = name.replace("_", "-")
            either = group.add_mutually_exclusive_group()
            either.add_argument(f"--{flag}", **settings)
            if name in NONE_OF:
                either.add_argument(f"--no-{flag}", dest=name, action="store_false", help=NONE_OF[name])


def as_flags(message: str) -> str:
    """A remedy in the command's own terms: clock=False is --no-clock, and skip=2 is --skip 2."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), match[2] or ""
        words = value[1:-1].replace("', '", "' '") if value.startswith("[") else value
        return {"False": f"--no-{name}", "True": f"--{name}"}.get(value, f"--{name} {words}".strip())

    message = re.sub(r"(?:estimator=)?Discrete\(bins=(\d+)\)", r"--bins \1", message)
    value = r"""\[.*?\]|'.*?'|".*?"|\w+"""
    options = "|".join([*INFERRING, *READING, "paired"])
    message = re.sub(rf"(?<![^ (])({options})=({value})?", flag, message)
    # With no "=", only what can't be an ordinary word: max_lag, or the option that opens "fdr must be".
    bare = rf"(?<![^ (])(max_lag|n_jobs|names_from)\b|(?:^|(?<=: ))({options})(?= must )|(?<= as )covariates"
    return re.sub(bare, lambda match: "--" + match[0].replace("_", "-"), message)
