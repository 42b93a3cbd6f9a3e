"""The Makefile and its script, on toy notebooks in a copy of the project."""

import os
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

import effconn as ec
import notebooks
from effconn import cli

TOY = """# %% [markdown]
# # A toy

# %% tags=["parameters"]
data = ""
out = ""

# %%
from pathlib import Path

text = Path(data).read_text() if data else "example"
if text == "bad":
    raise ValueError("Row 3 is bad.")
if out:
    Path(out, "links.csv").write_text(text)
print(text)

# %% tags=["nbval-ignore-output"]
import ipywidgets

ipywidgets.interact(lambda x=1: print(x));

# %% tags=["hide-cell", "solution", "notebook-only"]
print("the answer")
"""


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "my {project}"
    shutil.copytree(notebooks.ROOT / "tools", root / "tools")
    shutil.copy(notebooks.ROOT / "Makefile", root)
    (root / "notebooks").mkdir()
    (root / "notebooks" / "07_toy.py").write_text(TOY)
    (root / "notebooks" / notebooks.TEMPLATE).write_text(TOY)
    return root


def make(root, *arguments):
    command = ["make", "-s", "ACTIVE=yes", f"PY='{sys.executable}'", *arguments]
    inherited = ("MAKEFLAGS", "NB", "PARAMS", "DATA", "OUT")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=300)


def test_refresh_repeats_to_the_byte_and_folds_solutions(project):
    source = project / "notebooks" / "07_toy.py"
    first = notebooks.refresh(source).read_bytes()
    assert notebooks.refresh(source).read_bytes() == first
    solution = nbformat.reads(first.decode(), 4).cells[-1].metadata
    assert solution.jupyter.source_hidden
    assert solution.collapsed


def test_report_on_an_awkward_path(project):
    name = """it's "$HOME" $(x) `y` {é}\\n.csv"""
    (project / name).write_text("<i>mine</i>")
    done = make(project, "report", f"DATA={name}")
    assert done.returncode == 0, done.stderr
    assert (project / "build" / "report" / name / "links.csv").read_text() == "<i>mine</i>"
    page = (project / "build" / "report" / name / "report.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;mine" in page and "A toy" in page
    assert not [text for text in ("pathlib", "the answer", "<script", "https://") if text in page]


def test_failed_report_names_the_cause_and_writes_nothing(project, monkeypatch):
    monkeypatch.setattr(notebooks, "NOTEBOOKS", project / "notebooks")
    (project / "data.csv").write_text("bad")
    with pytest.raises(ValueError, match="Row 3 is bad"):
        notebooks.report(str(project / "data.csv"), str(project / "out"), {})
    assert not (project / "out").exists()


def test_a_report_names_each_value_and_describes_each_figure(tmp_path):
    (tmp_path / "toy.py").write_text('# %% tags=["hide-input"] alt="A line."\npass\n')
    notebook = notebooks.read(tmp_path / "toy.py")
    (cell,) = notebook.cells
    assert cell.metadata.mystnb["image"] == {"alt": "A line."}
    assert cell.metadata.mystnb["code_prompt_show"] == "Show the code"
    table = pd.DataFrame({"source": ["<a>"], 'the "lag"': [2]}).to_html(index=False)
    shown = {"text/html": table}, {"image/png": "AAAA"}
    cell.outputs = [nbformat.v4.new_output("display_data", data) for data in shown]
    page = BeautifulSoup(notebooks.page(notebook, "Toy"), "html.parser")
    assert {td["data-column"]: td.text for td in page.select("td")} == {"source": "<a>", 'the "lag"': "2"}
    assert page.select_one(".enlarge input ~ span img")["alt"] == "A line."


def test_a_report_opens_with_each_links_delay_and_size_under_a_season(tmp_path):
    rain, river = np.random.default_rng(0).normal(size=(2, 1500))
    river[2:] += 0.4 * rain[:-2]
    week = 3 * np.sin(2 * np.pi * np.arange(1500)[:, None] / 7 + [0, 1])
    days = pd.date_range("2020-01-01", periods=1500, name="date")
    table = pd.DataFrame({"<i>rain": rain, "river": river}, days) + week
    (table * [1, 100]).to_csv(tmp_path / "data.csv")
    made = notebooks.report(str(tmp_path / "data.csv"), str(tmp_path), {"stability_runs": 1, "fdr": 0.001})
    page = BeautifulSoup(made.read_text(encoding="utf-8"), "html.parser")
    answer = page.select_one("table")
    assert answer.find_previous("h2") is None and "can be believed" in answer.find_previous("p").text
    row = {td["data-column"]: td.text for td in answer.select("td.unbroken")}
    assert (row["link"], row["delay"], row["stability"]) == ("<i>rain → river", "2 days", "100%")
    effect, error = map(float, row["effect"].split(" ± "))
    assert abs(effect - 40) < 3 * error < 10 and "e-" in row["q"]
    term = page.find("td", string="<i>rain(t-2)").find_next("td")
    assert float(term.text) == effect == round(pd.read_csv(tmp_path / "pairs.csv").effect[0], 1)


def test_the_template_is_copied_with_the_chapters_but_is_not_one(tmp_path):
    assert cli.main(["notebooks", str(tmp_path)]) == 0
    assert (tmp_path / notebooks.TEMPLATE).exists()
    assert notebooks.TEMPLATE not in [path.name for path in notebooks.sources()]


def test_the_citation_is_of_this_version():
    citation = yaml.safe_load((notebooks.ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == ec.__version__


def test_run_passes_parameters(project):
    (project / "data.csv").write_text("mine")
    done = make(project, "run", "NB=7", "PARAMS=data: ../data.csv")
    assert done.returncode == 0, done.stderr
    cells = nbformat.read(project / "build" / "07_toy.ipynb", 4).cells
    assert "mine\n" in [output.get("text") for cell in cells for output in cell.get("outputs", [])]


def test_unknown_names_are_refused(project):
    with pytest.raises(ValueError, match="no parameter 'dta'"):
        notebooks.execute(project / "notebooks" / "07_toy.py", {"dta": 1}, project)
    with pytest.raises(ValueError, match="no notebook '99'"):
        notebooks.sources("99")


def test_the_script_loads_if_the_patch_to_nbclient_cannot_be_made():
    code = "import nbclient, sys; sys.modules['nbclient.output_widget'] = None; import notebooks"
    subprocess.run([sys.executable, "-c", code], cwd=notebooks.ROOT / "tools", check=True)


def test_parameters_keep_their_types():
    assert notebooks.parse_parameters("a: false, b: [1, 2], c: 1e-3") == {"a": False, "b": [1, 2], "c": 0.001}
    for text in ("a=1", "a:1", "a: [1"):
        with pytest.raises(ValueError, match="PARAMS="):
            notebooks.parse_parameters(text)
