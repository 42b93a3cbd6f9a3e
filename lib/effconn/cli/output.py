"""What the command prints and writes."""

import os
import sys
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import effconn as ec
from effconn._util.wording import listed, printable
from effconn.cli.flags import as_flags
from effconn.writing import spreadsheet_csv, write_files

OF_NETWORK = (
    "pairs.csv",
    "links.csv",
    "effects.csv",
    "same_time.csv",
    "doubtful.csv",
    "assumptions.csv",
    "network.json",
    "network.png",
    "methods.txt",
)
OF_COMPARISON = ("differences.csv", "comparison.csv", "comparison.png", "methods.txt")
WRITTEN = {"infer": OF_NETWORK, "group": OF_NETWORK, "compare": OF_COMPARISON}


def check_paths(inputs: list[Path], out: Path | None, names: Sequence[str]) -> None:
    places = [file.resolve() for file in inputs]
    if twice := [file for k, file in enumerate(inputs) if places[k] in places[:k]]:
        raise ValueError(f"{twice[0]} is given twice, and would count as two. Give each file once.")
    if out:
        check_folder(out)
        for path in (out / name for name in names):
            if path.is_dir() or (
                path.exists() and any(file.exists() and path.samefile(file) for file in inputs)
            ):
                raise ValueError(
                    f"{path} is a folder or the input, so it can't be replaced. Give another --out."
                )


def check_folder(folder: Path) -> None:
    """Refuse before the work, and without making anything."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"Cannot write in {folder}: {nearest} is not a writable folder.")


def save(result: Any, names: Sequence[str], out: Path) -> None:
    if isinstance(result, ec.Network):
        pairs = result.pairs.assign(lags=[" ".join(map(str, lags)) for lags in result.pairs.lags])
        tables = pairs, result.links, result.effects, result.same_time, result.doubtful, result.assumptions
        contents = [*map(spreadsheet_csv, tables), result.to_json().encode()]
    else:
        contents = [spreadsheet_csv(result.links), spreadsheet_csv(result.table)]
    contents += _for_a_paper(result)
    out.mkdir(parents=True, exist_ok=True)
    write_files({out / name: content for name, content in zip(names, contents)})


def show(result: Any, nothing: str, said: Iterable[str]) -> None:
    """The links go to standard output. The rest goes to standard error, less the notes that were `said`."""
    from effconn.network.display import STYLE, joined, reach, readable, verdict

    def print_table(table: Any) -> None:
        print(printable(table.to_string(**STYLE | {"na_rep": "-"}) if len(table) else nothing), flush=True)

    if isinstance(result, ec.Network):
        for line in verdict(result.assumptions, result.settings):
            say(as_flags(line))
        print_table(readable(result.pairs))
        if result.links.empty and (searched := reach(result.settings)):
            say(as_flags(searched))
        for pair in result.same_time.itertuples():
            say(f"Within one sample: {joined(pair)} (q = {pair.q:.2g})")
        for reason, own in result.doubtful.sort_values("p").groupby("reason", sort=False):
            say(f"Doubtful: {listed((own.source + ' → ' + own.target).tolist(), 5)}. {reason}")
    else:
        print_table(result.links)
    for note in result.notes:
        if note not in said:
            say(f"Note: {as_flags(note).replace('in .table', 'in comparison.csv')}")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _for_a_paper(result: Any) -> tuple[bytes, bytes]:
    """The figure and the methods paragraph."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    figure, picture = result.plot().figure, BytesIO()
    figure.savefig(picture, format="png", dpi=150, bbox_inches="tight")
    plt.close(figure)
    return picture.getvalue(), f"{ec.methods_paragraph(result)}\n".encode()
