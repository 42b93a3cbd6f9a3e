"""The `effconn` command. The rest of the library is imported only once there is work for it."""

import argparse
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import effconn as ec

NAMES: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "NAME"}
SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
INFERRING: dict[str, dict[str, Any]] = {
    "estimator": {"metavar": "NAME", "help": "auto (the default), discrete, gaussian, ksg or kernel"},
    "bins": {"type": int, "metavar": "N", "help": "cut each node into N bins, for the discrete estimator"},
    "max_lag": {"type": int, "metavar": "N", "help": "the longest lag to try, in samples"},
    "fdr": {"type": float, "metavar": "RATE", "help": "the false discovery rate (0.05)"},
    "sources": NAMES | {"help": "the only nodes to try as sources"},
    "targets": NAMES | {"help": "the only nodes to try as targets"},
    "forbid": {"nargs": 2, "action": "append", "metavar": ("SOURCE", "TARGET"), "help": "a link to rule out"},
    "covariates": NAMES | {"help": "columns to allow for, which are not part of the network"},
    "safeguards": NAMES | {"help": "the only safeguards to use, such as trend cycles"},
    "rng": {"type": int, "metavar": "SEED", "help": "the random seed (0)"},
    "n_jobs": {"type": int, "metavar": "N", "help": "the number of cores to use"},
    "cache": {"metavar": "DIR", "help": "keep finished targets here, to resume an interrupted run"},
}
READING: dict[str, dict[str, Any]] = {
    "clock": NAMES | {"help": "the column or columns of times"},
    "trial": NAMES | {"help": "the column or columns that tell trials apart"},
    "names_from": {"metavar": "NAME", "help": "with one value a row, the column that names its node"},
    "nodes": NAMES | {"help": "the columns to keep"},
    "header": SWITCH | {"help": "whether the first row holds names"},
    "skip": {"type": int, "metavar": "N", "help": "the number of lines above the table"},
    "separator": {
        "type": lambda text: text.replace(r"\t", "\t"),
        "metavar": "CHAR",
        "help": r"such as ';' or '\t'",
    },
    "decimal": {"metavar": "MARK", "help": "'.' or ','"},
    "dayfirst": SWITCH | {"help": "whether 01/02/2024 is the first of February"},
    "missing": NAMES | {"metavar": "VALUE", "help": "values that stand for a gap, such as -999"},
    "sheet": {"metavar": "NAME", "help": "the worksheet of an xlsx file"},
    "variable": {"metavar": "NAME", "help": "the array in an npz or mat file"},
    "axes": {"metavar": "ORDER", "help": "such as node,time or trial,node,time"},
}
NONE_OF = dict.fromkeys(["clock", "trial", "names_from"], "there is no such column") | {
    "safeguards": "use none"
}
OUTPUTS = ("links.csv", "same_time.csv", "doubtful.csv", "network.json", "network.png")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    options = vars(_parser().parse_args(arguments))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"Warning: {message}")
            options.pop("command")(**options)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it again at exit.
        return 141
    except (ValueError, OSError) as error:
        _say(f"effconn: {_as_flags(str(error))}")
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="effconn", description="Infer directed networks from time series.")
    parser.add_argument("--version", action="version", version=f"effconn {ec.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    about = "print the links between the time series in a file"
    infer = commands.add_parser("infer", help=about, usage="%(prog)s FILE [--out DIR] [options]")
    infer.set_defaults(command=_infer)
    infer.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, plain text, xlsx, npy, npz or mat")
    infer.add_argument("--out", type=Path, metavar="DIR", help=f"also write {', '.join(OUTPUTS)} here")
    for title, table in (("inference", INFERRING), ("reading (decided from the file unless given)", READING)):
        group = infer.add_argument_group(title, argument_default=argparse.SUPPRESS)
        for name, settings in table.items():
            flag = name.replace("_", "-")
            if name not in NONE_OF:
                group.add_argument(f"--{flag}", **settings)
                continue
            either = group.add_mutually_exclusive_group()
            either.add_argument(f"--{flag}", **settings)
            either.add_argument(f"--no-{flag}", dest=name, action="store_false", help=NONE_OF[name])

    notebooks = commands.add_parser("notebooks", help="copy the notebooks into a folder")
    notebooks.set_defaults(command=_notebooks)
    notebooks.add_argument("folder", type=Path, metavar="DIR", help="no file in it is ever replaced")
    return parser


def _infer(file: Path, out: Path | None, **options: Any) -> None:
    if out:
        _check_folder(out)
        for path in (out / name for name in OUTPUTS):
            if path.is_dir() or (path.exists() and path.samefile(file)):
                raise ValueError(
                    f"{path} is a folder or the input, so it can't be replaced. Give another --out."
                )
    if "bins" in options:
        if options.get("estimator", "auto") not in ("auto", "discrete"):
            raise ValueError("--bins is for the discrete estimator. Leave out --bins or --estimator.")
        options["estimator"] = ec.Discrete(bins=options.pop("bins"))
    recording = ec.read(file, **{name: options.pop(name) for name in READING if name in options})
    _say(repr(recording))
    # Compiled code turns a KeyboardInterrupt into other errors, or swallows it. So leave at once.
    usual = signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    try:
        network = ec.infer(recording, **options)
    finally:
        signal.signal(signal.SIGINT, usual)
    try:
        if out:
            _save(network, out)
    finally:  # The result of a long run is worth printing even if the disk is full.
        table = network.links.to_string(index=False, na_rep="-", float_format="{:.3g}".format)
        print(_printable(table if len(network.links) else "No links were found."), flush=True)
        for pair in network.same_time.itertuples():
            sign = "→" if pair.oriented else "—"
            _say(f"Within one sample: {pair.source} {sign} {pair.target} (q = {pair.q:.2g})")
        for pair in network.doubtful.itertuples():
            _say(f"Doubtful: {pair.source} → {pair.target}. {pair.reason}")
        for note in network.notes:
            if note not in recording.notes:
                _say(f"Note: {_as_flags(note)}")
    if out:
        _say(f"Wrote {', '.join(OUTPUTS)} in {out}")


def _save(network: Any, out: Path) -> None:
    import matplotlib.pyplot as plt

    from effconn.writing import spreadsheet_csv, write_files

    plt.switch_backend("agg")
    figure, picture = network.plot().figure, BytesIO()
    figure.savefig(picture, format="png", dpi=150, bbox_inches="tight")
    plt.close(figure)
    contents = (
        *map(spreadsheet_csv, (network.links, network.same_time, network.doubtful)),
        network.to_json().encode(),
        picture.getvalue(),
    )
    out.mkdir(parents=True, exist_ok=True)
    write_files({out / name: content for name, content in zip(OUTPUTS, contents)})


def _notebooks(folder: Path) -> None:
    from effconn.writing import write_files

    package = Path(__file__).parent  # A wheel holds the notebooks; a checkout has them beside lib/.
    home = package / "notebooks" if (package / "notebooks").is_dir() else package.parents[1] / "notebooks"
    files = {folder / path.name: path.read_bytes() for path in sorted(home.iterdir()) if path.is_file()}
    _check_folder(folder)
    if taken := [path for path in files if os.path.lexists(path)]:
        raise ValueError(f"{taken[0]} exists already, so nothing was copied. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_files(files)
    _say(f"Copied the notebooks to {folder}.")
    _say("To run them, install effconn with its [notebooks] extra and open that folder with jupyter lab.")


def _check_folder(folder: Path) -> None:
    """Refuse before the work, and without making anything."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"Cannot write in {folder}: {nearest} is not a writable folder.")


def _as_flags(message: str) -> str:
    """A remedy in the command's own terms: clock=False is --no-clock, and skip=2 is --skip 2."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), match[2] or ""
        words = value[1:-1].replace("', '", "' '") if value.startswith("[") else value
        return {"False": f"--no-{name}", "True": f"--{name}"}.get(value, f"--{name} {words}".strip())

    message = re.sub(r"(?:estimator=)?Discrete\(bins=(\d+)\)", r"--bins \1", message)
    value = r"""\[.*?\]|'.*?'|".*?"|\w+"""
    options = "|".join(INFERRING | READING)
    message = re.sub(rf"(?<![^ (])({options})=({value})?", flag, message)
    # With no "=", only what can't be an ordinary word: max_lag, or the option that opens "fdr must be".
    bare = rf"(?<![^ (])(max_lag|n_jobs|names_from)\b|(?:^|(?<=: ))({options})(?= must )|(?<= as )covariates"
    return re.sub(bare, lambda match: "--" + match[0].replace("_", "-"), message)


def _printable(text: str) -> str:
    """Names come from the file: none may steer the terminal, or fail on its encoding."""
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _say(message: str) -> None:
    print(_printable(message), file=sys.stderr)
