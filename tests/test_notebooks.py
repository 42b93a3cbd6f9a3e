"""The notebooks' files and parameters. Their stored numbers are compared by nbval, in `make test`."""

import ast
import re
from pathlib import Path

import nbformat
import pytest
import yaml
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbval.plugin import get_sanitize_patterns
from papermill.translators import PythonTranslator

import notebooks
from notebooks import parameter_names, read, tags

PLANS = Path(__file__).parent / "notebooks"
TIMINGS = get_sanitize_patterns((PLANS / "timings.cfg").read_text(encoding="utf-8"))
TEMPLATE = notebooks.NOTEBOOKS / notebooks.TEMPLATE
SOURCES = sorted(
    {path.with_suffix(".py") for path in notebooks.NOTEBOOKS.iterdir() if path.suffix in (".py", ".ipynb")}
)
every_notebook = pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
every_chapter = pytest.mark.parametrize(
    "source", [path for path in SOURCES if path != TEMPLATE], ids=lambda path: path.stem
)


def stored(source):
    return nbformat.read(source.with_suffix(".ipynb"), as_version=4)


def shown(cell):
    """What a reader sees under a cell, less what changes by itself."""
    if "nbval-ignore-output" in tags(cell):
        return "", []
    text, pictures = "", []
    for output in cell.outputs:
        data = output.get("data", {})
        text += output.get("text", "") + "".join(data[kind] for kind in data if kind.startswith("text/"))
        pictures += [data[kind] for kind in data if kind.startswith("image/")]
    for pattern, replacement in TIMINGS:
        text = re.sub(pattern, replacement, text)
    return text, pictures


@pytest.fixture(scope="module")
def client():
    """One warm kernel serves every run of every notebook, since starting one takes seconds."""
    client = NotebookClient(read(TEMPLATE), timeout=notebooks.CELL_SECONDS, config=notebooks.CONFIG)
    with client.setup_kernel():
        yield client


def idle_parameters(client, source, plan, folder):
    """The parameters whose change leaves every output of the small run as it was.

    Each of the plan's `stress` settings is run to the end too, and raises if a cell does.
    """
    cells = [cell for cell in read(source).cells if cell.cell_type == "code"]

    def run(code, cell_tags=()):
        client.nb.cells = [nbformat.v4.new_code_cell(code, metadata={"tags": list(cell_tags)})]
        return shown(client.execute_cell(client.nb.cells[0], 0))

    def outputs(parameters):
        run("%reset -f\n__spec__ = None")  # Starting a worker process reads __spec__.
        for cell in cells:
            injected = PythonTranslator.codify(parameters) if "parameters" in tags(cell) else ""
            yield run(f"{cell.source}\n{injected}", tags(cell))

    run(f"import os\nos.chdir({str(folder)!r})")
    run("%config InlineBackend.print_figure_kwargs = {'bbox_inches': None}")  # Cropping draws twice.
    run(plan.get("setup", ""))
    small = plan.get("small") or {}
    baseline = list(outputs(small))
    run("import gc\ngc.collect()\ngc.freeze()")  # Or each reset would search every module for garbage.
    idle = [  # A run stops at the first cell that differs.
        name
        for name, value in plan["changed"].items()
        if all(one == other for one, other in zip(baseline, outputs(small | {name: value})))
    ]
    # Nobody looks at these runs' figures, and rendering them is slow.
    run("import matplotlib.pyplot as plt\nplt._show, plt.show = plt.show, lambda: plt.close('all')")
    try:
        for setting in plan.get("stress", []):
            if small | setting != small:  # Otherwise it has just run.
                list(outputs(small | setting))
    finally:
        run("import matplotlib.pyplot as plt\nplt.show = plt._show")
    return idle


@every_chapter
def test_pair_agrees(source):
    one, other = (
        [(c.cell_type, c.source, tags(c), c.metadata.get("alt")) for c in nb.cells]
        for nb in (read(source), stored(source))
    )
    assert one == other, f"Run: make refresh NB={source.stem[:2]}"


@every_chapter
def test_stored_after_one_clean_run(source):
    cells = [cell for cell in stored(source).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert outputs
    assert not [
        output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"
    ]


@every_notebook
def test_parameters_are_plain_literals_that_papermill_sees(source):
    (cell,) = (cell for cell in read(source).cells if "parameters" in tags(cell))
    values = {line.targets[0].id: ast.literal_eval(line.value) for line in ast.parse(cell.source).body}
    assert list(values) == parameter_names(read(source))


@every_notebook
def test_every_parameter_has_an_effect_and_stress_breaks_nothing(client, source, tmp_path):
    plan = yaml.safe_load((PLANS / f"{source.stem.split('_')[0]}.yaml").read_text(encoding="utf-8"))
    assert set(plan.get("small") or {}) <= set(plan["changed"]) == set(parameter_names(read(source)))
    assert all(set(setting) <= set(plan["changed"]) for setting in plan.get("stress", []))
    assert idle_parameters(client, source, plan, tmp_path) == []


def test_your_own_data_takes_every_parameter_of_the_report():
    (chapter,) = notebooks.sources("15")
    assert set(parameter_names(read(TEMPLATE))) <= set(parameter_names(read(chapter)))


def test_an_idle_parameter_is_caught(client, tmp_path):
    (tmp_path / "toy.py").write_text(
        '# %% tags=["parameters"]\nprinted = 1\ndrawn = 1\nidle = 1\n\n'
        '# %%\nimport time\nimport matplotlib.pyplot as plt\nprint(printed, f"{time.time()} s")\n\n'
        "# %%\nplt.plot([0, drawn])\nplt.show()\n"
    )
    plan = {"changed": {"printed": 2, "drawn": 2, "idle": 2}}
    assert idle_parameters(client, tmp_path / "toy.py", plan, tmp_path) == ["idle"]


def test_a_stress_setting_that_stops_a_notebook_is_caught(client, tmp_path):
    (tmp_path / "toy.py").write_text('# %% tags=["parameters"]\nn = 1\n\n# %%\nn\n\n# %%\n1 / n\n')
    with pytest.raises(CellExecutionError, match="ZeroDivisionError"):
        idle_parameters(client, tmp_path / "toy.py", {"changed": {"n": 2}, "stress": [{"n": 0}]}, tmp_path)
