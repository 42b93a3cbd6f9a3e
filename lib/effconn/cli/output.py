"""What the command prints and writes."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import effconn as ec
from effconn._util.wording import listed, printable
from effconn.cli.flags import as_flags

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


def check_outputs(out: Path, names: Sequence[str], inputs: Sequence[Path]) -> None:
    check_folder(out)
    for path in (out / name for name in names):
        if path.is_dir() or (path.exists() and any(file.exists() and path.samefile(file) for file in inputs)):
            raise ValueError(f"{path} is a folder or the input, so it can't be replaced. Give another --out.")


def check_folder(folder: Path) -> None:
    """Refuse before the work, and without making anything."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"Cannot write in {folder}: {nearest} is not a writable folder.")


def network_files(network: Any) -> dict[str, bytes]:
    pairs = network.pairs.assign(lags=[" ".join(map(str, lags)) for lags in network.pairs.lags])
    tables = pairs, network.links, network.effects, network.same_time, network.doubtful, network.assumptions
    return dict(zip(OF_NETWORK, [*_sheets(tables), network.to_json().encode(), *_for_a_paper(network)]))


def comparison_files(comparison: Any) -> dict[str, bytes]:
    return dict(
        zip(OF_COMPARISON, [*_sheets([comparison.links, comparison.table]), *_for_a_paper(comparison)])
    )


def save(contents: Mapping[str, bytes], out: Path) -> None:
    from effconn.writing import write_files

    out.mkdir(parents=True, exist_ok=True)
    write_files({out / name: content for name, content in contents.items()})


def show(result: Any, nothing: str, said: Iterable[str]) -> None:
    """The links go to standard output. The rest goes to standard error, less the notes that were `said`."""
    from effconn.network.display import STYLE, reach, readable, verdict

    if is_network := isinstance(result, ec.Network):
        for line in verdict(result.assumptions, result.settings):
            say(as_flags(line))
    table = readable(result.pairs) if is_network else result.links
    print(printable(table.to_string(**STYLE | {"na_rep": "-"}) if len(table) else nothing), flush=True)
    if is_network:
        if table.empty and (searched := reach(result.settings)):
            say(as_flags(searched))
        for pair in result.same_time.itertuples():
            sign = "→" if pair.oriented else "—"
            say(f"Within one sample: {pair.source} {sign} {pair.target} (q = {pair.q:.2g})")
        for reason, own in result.doubtful.sort_values("p").groupby("reason", sort=False):
            say(f"Doubtful: {listed((own.source + ' → ' + own.target).tolist(), 5)}. {reason}")
    for note in result.notes:
        if note not in said:
            say(f"Note: {as_flags(note).replace('in .table', 'in comparison.csv')}")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _sheets(tables: Iterable[Any]) -> list[bytes]:
    from effconn.writing import spreadsheet_csv

    return [spreadsheet_csv(table) for table in tables]


def _for_a_paper(result: Any) -> tuple[bytes, bytes]:
    """The figure and the methods paragraph."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    figure, picture = result.plot().figure, BytesIO()
    figure.savefig(picture, format="png", dpi=150, bbox_inches="tight")
    plt.close(figure)
    return picture.getvalue(), f"{ec.methods_paragraph(result)}\n".encode()
