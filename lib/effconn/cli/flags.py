"""The library's options as flags, and its messages in terms of them."""

import argparse
import re
from typing import Any

# The kinds of flag.
TEXT: dict[str, Any] = {}
NAME = {"metavar": "NAME"}
NAMES = {"nargs": "+", "action": "extend", "metavar": "NAME"}
VALUES = NAMES | {"metavar": "VALUE"}
PAIRS = {"nargs": 2, "action": "append", "metavar": ("SOURCE", "TARGET")}
COUNT = {"type": int, "metavar": "N"}
NUMBER = {"type": float}
SWITCH = {"action": argparse.BooleanOptionalAction}
CHARACTER = {"type": lambda text: text.replace(r"\t", "\t"), "metavar": "CHAR"}
WIDTH = {"type": lambda text: text if text[-1:].isalpha() else float(text), "metavar": "WIDTH"}

INFERRING: dict[str, tuple] = {
    "estimator": (NAME, "auto (the default), discrete, gaussian, ksg, kernel or poisson"),
    "bins": (COUNT, "cut each node into N bins, for the discrete estimator"),
    "max_lag": (COUNT, "the longest lag to try, in samples"),
    "fdr": (NUMBER, "the false discovery rate (0.05)"),
    "sources": (NAMES, "the only nodes to try as sources"),
    "targets": (NAMES, "the only nodes to try as targets"),
    "forbid": (PAIRS, "a link to rule out"),
    "covariates": (NAMES, "columns to allow for, which are not part of the network"),
    "when": (NAME, "a column of 0 and 1, or no and yes: the rows to use as targets"),
    "safeguards": (NAMES, "the only safeguards to use, such as trend cycles"),
    "rng": (COUNT, "the random seed (0)"),
    "n_jobs": (COUNT, "the number of cores to use"),
    "cache": (TEXT, "keep finished targets in this folder, to resume an interrupted run"),
}
READING: dict[str, tuple] = {
    "clock": (NAMES, "the column or columns of times"),
    "trial": (NAMES, "the column or columns that tell trials apart"),
    "names_from": (NAME, "with one value a row, the column that names its node"),
    "nodes": (NAMES, "the columns to keep"),
    "header": (SWITCH, "whether the first row holds names"),
    "skip": (COUNT, "the number of lines above the table"),
    "last": (COUNT, "the number of the table's last line"),
    "separator": (CHARACTER, r"such as ';' or '\t'"),
    "decimal": (TEXT, "'.' or ','"),
    "dayfirst": (SWITCH, "whether 01/02/2024 is the first of February"),
    "missing": (VALUES, "values that stand for a gap, such as -999"),
    "sheet": (NAME, "the worksheet of an xlsx file"),
    "variable": (NAME, "the array in an npz, mat or netCDF file"),
    "axes": (TEXT, "such as node,time or trial,node,time"),
    "rate": (NUMBER, "samples a second, to show lags in units of time"),
    "bin_events": (WIDTH, "the file lists events, such as spikes: count them in bins, such as 2ms or 1h"),
}
NONE_OF = dict.fromkeys(["clock", "trial", "names_from"], "there is no such column") | {
    "safeguards": "use none",
    "missing": "take no number for a gap",
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    for title, table in (("inference", INFERRING), ("reading (decided from the file unless given)", READING)):
        group = parser.add_argument_group(title, argument_default=argparse.SUPPRESS)
        for name, (kind, about) in table.items():
            flag = name.replace("_", "-")
            either = group.add_mutually_exclusive_group()
            either.add_argument(f"--{flag}", help=about, **kind)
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
