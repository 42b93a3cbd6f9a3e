import inspect
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import effconn as ec
from effconn import cli

COMMAND = [sys.executable, "-c", "from effconn.cli import main; raise SystemExit(main())"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """data.csv, in which "=x" drives "$y$" at lag 2."""
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).normal(size=(400, 3))
    values[2:, 1] += values[:-2, 0]
    pd.DataFrame(values, columns=["=x", "$y$", "z\x1b[2J"]).rename_axis("time").to_csv("data.csv")


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_infer_prints_and_writes_the_link(capsys):
    assert cli.main(["infer", "data.csv", "--fdr", "0.001", "--out", "a b/c"]) == 0
    out, err = capsys.readouterr()
    assert [line.split()[:3] for line in out.splitlines()] == [
        ["source", "target", "lags"],
        ["=x", "$y$", "2"],
    ]
    assert "3 nodes" in err and "\x1b" not in err
    assert pd.read_csv("a b/c/links.csv").source.tolist() == ["'=x"]
    assert pd.read_csv("a b/c/pairs.csv").lags.tolist() == [2]
    assert ec.load("a b/c/network.json").links.equals(ec.infer(ec.read("data.csv"), fdr=0.001).links)
    assert Path("a b/c/network.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "found"),
    [
        (["--max-lag", "1"], False),
        (["--forbid", "=x", "$y$"], False),
        (["--targets", "=x"], False),
        (["--sources", "$y$"], False),
        (["--covariates", "=x"], False),
        (["--bins", "2", "--nodes", "=x", "$y$"], True),
    ],
)
def test_options_reach_the_library(capsys, options, found):
    assert cli.main(["infer", "data.csv", "--fdr", "0.001", *options]) == 0
    assert ("=x" in capsys.readouterr().out) == found


def test_the_verdict_comes_first_and_is_written(capsys, monkeypatch):
    failure = {"assumption": "Long lags", "holds": False, "evidence": "=x\x1b[2J is slow. Raise max_lag."}
    scores = pd.DataFrame(0.0, ["=x"], ["=x"])
    network = ec.Network(links=[], scores=scores, assumptions=[failure], settings={"fdr": 0.05})
    monkeypatch.setattr(ec, "infer", lambda _: network)
    monkeypatch.setattr("effconn.cli.output._for_a_paper", lambda _: (b"", b""))
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    assert cli.main(["infer", "data.csv", "--out", "out"]) == 0
    verdict, reason, links = capsys.readouterr().out.splitlines()[-4:-1]
    assert "5% cannot be relied on" in verdict and links == "No links were found."
    assert reason == "- Long lags: =x\\x1b[2J is slow. Raise --max-lag."
    written = pd.read_csv("out/assumptions.csv").to_dict("records")
    assert written == [failure | {"evidence": "'" + failure["evidence"]}]


def test_every_option_of_the_library_has_a_flag():
    for function, flags in (
        (ec.read, set(cli.flags.READING)),
        (ec.infer, set(cli.flags.INFERRING) - {"bins"}),
    ):
        assert set(list(inspect.signature(function).parameters)[1:]) == flags


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv", "--out", "out"], "absent.csv"),
        (["data.csv", "--out", "out", "--fdr", "5"], "--fdr must"),
        (["data.csv", "--out", "out", "--targets", "why"], "why"),
        (["data.csv", "--out", "out", "--estimator", "discrete"], "--bins"),
        (["data.csv", "--out", "data.csv/out"], "not a writable folder"),
        (["links.csv", "--out", "."], "the input"),
    ],
)
def test_refusal_names_the_cause_and_writes_nothing(capsys, arguments, cause):
    Path("links.csv").write_bytes(Path("data.csv").read_bytes())
    before = files()
    assert cli.main(["infer", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert files() == before and not Path("out").exists()


def test_remedies_are_given_as_flags():
    message = "Give clock=False, header=True, missing=['x'], skip=2 or names_from=."
    assert cli.as_flags(message) == "Give --no-clock, --header, --missing 'x', --skip 2 or --names-from."
    assert cli.as_flags("Give clock=['year', 'q'].") == "Give --clock 'year' 'q'."
    assert cli.as_flags("Try a longer max_lag. The clock must") == "Try a longer --max-lag. The clock must"


def test_interruption_is_quiet(capsys, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("effconn.read", interrupted)
    assert cli.main(["infer", "data.csv"]) == 130
    assert capsys.readouterr() == ("", "")


def test_interruption_stops_code_that_would_swallow_it():
    stubborn = (
        "import signal, effconn\n"
        "def infer(*_):\n"
        "    try: signal.raise_signal(signal.SIGINT)\n"
        "    except KeyboardInterrupt: raise SystemError\n"
        "effconn.infer = infer\n"
    )
    command = [*COMMAND[:2], stubborn + COMMAND[2], "infer", "data.csv", "--out", "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 130 and "Traceback" not in done.stderr and not Path("out").exists()


@pytest.mark.skipif(os.name != "posix", reason="Windows reports a closed pipe as an invalid argument")
def test_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "infer", "data.csv"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141 and "Error" not in done.stderr


def test_help_waits_for_no_heavy_import():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert "infer" in done.stdout and "argparse" in done.stderr and "numpy" not in done.stderr


def test_notebooks_are_copied_but_never_over_a_file(capsys):
    assert cli.main(["notebooks", "book"]) == 0
    *others, edited = sorted(Path("book").glob("*.ipynb"))
    assert edited.with_suffix(".py").exists()
    edited.write_text("my work")
    others[0].unlink()
    before = files()
    assert cli.main(["notebooks", "book"]) == 1
    assert "exists already" in capsys.readouterr().err and files() == before


def test_same_time_links_are_printed_and_saved(capsys):
    values = np.random.default_rng(0).normal(size=(400, 2)).cumsum(axis=1)
    pd.DataFrame(values, columns=["=a", "b"]).to_csv("together.csv", index=False)
    assert cli.main(["infer", "together.csv", "--out", "found"]) == 0
    assert "Within one sample: =a -- b (q = " in capsys.readouterr().err
    assert pd.read_csv("found/same_time.csv").iloc[0, :3].tolist() == ["'=a", "b", False]


def test_doubtful_pairs_are_printed_and_saved_unless_the_safeguards_are_off(capsys):
    season = 3 * np.sin(np.arange(400)[:, None] / 4 + [1.5, 0])
    values = np.random.default_rng(0).normal(size=(400, 2)) + season
    pd.DataFrame(values, columns=["=a", "b"]).to_csv("season.csv", index=False)
    assert cli.main(["infer", "season.csv", "--out", "found"]) == 0
    out, err = capsys.readouterr()
    doubt = pd.read_csv("found/doubtful.csv").iloc[0]
    assert out == "No links were found.\n" and {doubt.source, doubt.target} == {"'=a", "b"}
    pair = f"{doubt.source} -> {doubt.target}".replace("'", "")
    assert f"Doubtful: {pair}. It can be explained by a regular" in err
    for flags in (["--no-safeguards"], ["--safeguards", "trend", "level shifts"]):
        assert cli.main(["infer", "season.csv", *flags]) == 0
        assert "=a" in capsys.readouterr().out


def subjects(name, weight, count=6):
    rng = np.random.default_rng(len(name))
    for number in range(count):
        values = rng.normal(size=(200, 2))
        values[1:, 1] += weight * values[:-1, 0]
        pd.DataFrame(values, columns=["x", "y"]).to_csv(f"{name}{number}.csv", index=False)
    return [f"{name}{number}.csv" for number in range(count)]


def test_group_takes_a_file_for_each_subject(capsys):
    assert cli.main(["group", *subjects("s", 0.5), "--rate", "100", "--fdr", "0.01", "--out", "out"]) == 0
    out = capsys.readouterr().out
    assert out.splitlines()[1].split()[:3] == ["x", "y", "1"] and "10 ms" in out
    assert pd.read_csv("out/effects.csv").effect[0] == pytest.approx(0.5, abs=0.1)
    assert "6 subjects" in Path("out/methods.txt").read_text(encoding="utf-8")


def test_compare_takes_files_for_each_condition(capsys):
    a, b = subjects("rest", 0.2), subjects("action", 0.7)
    assert cli.main(["compare", *a, "--with", *b, "--paired", "--out", "out"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:2] == ["x", "y"]
    assert pd.read_csv("out/differences.csv").difference[0] == pytest.approx(0.5, abs=0.15)
    assert Path("out/comparison.png").read_bytes().startswith(b"\x89PNG")
    assert cli.main(["compare", *a, "--with", *b, "--rate", "100", "--band", "8", "13"]) == 0
    assert "8 to 13 Hz" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["group", "s0.csv"], "at least 2 subjects"),
        (["group", "s0.csv", "s1.csv", "--band", "8", "60", "--rate", "100"], "must end by 50 Hz"),
        (["group", "s0.csv", "s1.csv", "./s0.csv"], "given twice"),
        (["group", "s0.csv", "data.csv"], "s0.csv and data.csv need the same nodes"),
        (["compare", "s0.csv", "--with", "s1.csv", "--paired"], "Leave out --paired"),
    ],
)
def test_bad_studies_are_refused_by_file_and_flag(capsys, arguments, cause):
    subjects("s", 0.5, 2)
    assert cli.main(arguments) == 1 and cause in capsys.readouterr().err


def test_running_out_of_memory_is_one_line_whose_flags_are_taken(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(ec, "infer", lambda *_, **__: np.empty(2**57))
        assert cli.main(["infer", "data.csv"]) == 1
    line = capsys.readouterr().err.splitlines()[-1]
    remedy = ["--nodes", "=x", "$y$", "--max-lag", "2", "--n-jobs", "1"]
    assert "Out of memory" in line and all(flag in line for flag in remedy if flag.startswith("--"))
    assert cli.main(["infer", "data.csv", *remedy]) == 0
