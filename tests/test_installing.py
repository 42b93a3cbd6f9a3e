"""What the project promises about installing it."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.version import Version

import effconn as ec
from effconn import cli

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
LIBRARY = PROJECT["dependencies"] + EXTRAS["dask"] + EXTRAS["formats"]
BY_NAME = re.compile(r"effconn\[|\binstall\s+(?:-\S+\s+)*[`'\"\\]*effconn\b", re.IGNORECASE)


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def versions(lines, operator):
    """Each package's version after this operator, or None."""
    return {
        re.sub("-(base|core)$", "", need.name.lower().replace("_", "-")): next(
            (Version(bound.version) for bound in need.specifier if bound.operator == operator), None
        )
        for need in map(Requirement, lines)
    }


def needs_on(platform, machine, lines):
    system = {"sys_platform": platform, "platform_machine": machine}
    needs = [Requirement(line) for line in lines if not line.startswith("#")]
    return [need for need in needs if not need.marker or need.marker.evaluate(system)]


def pins_for(platform, machine):
    needs = needs_on(platform, machine, text("constraints.txt").splitlines())
    return [f"{need.name}{need.specifier}" for need in needs]


def test_intel_macs_get_the_last_llvmlite_that_has_wheels_for_them():
    for machine, is_held_back in [("x86_64", True), ("arm64", False)]:
        pins = pins_for("darwin", machine)
        pinned = versions(pins, "==")
        assert len(pinned) == len(pins) == len(pins_for("linux", "x86_64"))
        assert (pinned["llvmlite"] < Version("0.46")) == is_held_back
        needs = needs_on("darwin", machine, PROJECT["dependencies"])
        assert all(pinned[need.name] in need.specifier for need in needs)
        assert any("0.46" not in need.specifier for need in needs if need.name == "llvmlite") == is_held_back


def test_the_oldest_set_is_the_declared_lower_bounds_and_the_workflow_tests_it():
    oldest = [line for line in text("constraints-oldest.txt").splitlines() if not line.startswith("#")]
    assert versions(oldest, "==") == versions(LIBRARY, ">=")
    runs = yaml.safe_load(text(".github/workflows/test.yml"))["jobs"]["library"]["strategy"]["matrix"]
    (run,) = [run for run in runs["include"] if "constraints-oldest.txt" in run["pins"]]
    assert PROJECT["requires-python"] == f">={run['python']}"


def test_lists_of_dependencies_agree():
    declared = versions(sum(EXTRAS.values(), PROJECT["dependencies"]), ">=")
    del declared["effconn"]
    pins = pins_for("linux", "x86_64")
    pinned = versions(pins, "==")
    assert [name for name, least in declared.items() if pinned[name] < (least or Version("0"))] == []
    *conda, pip = yaml.safe_load(text("environment.yml"))["dependencies"]
    assert {line for line in pip["pip"] if "==" in line} <= set(pins)
    tools = ("python=3.11", "make", "pip", "-e .")
    assert versions([line for line in conda + pip["pip"] if line not in tools], ">=") == declared


def test_nothing_says_to_install_effconn_by_name():
    """It is not on PyPI, so that name could fetch a stranger's package."""
    for advice in ("pip install -U effconn", "Install `effconn[dask]`", "install effconn with its extra"):
        assert BY_NAME.search(advice)
    patterns = ["*.md", "*.rst", "docs/*.md", "docs/*.rst", "notebooks/*.*", "lib/**/*.py", "tools/*.*"]
    files = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert [path.name for path in files if BY_NAME.search(text(path))] == []


def test_the_command_names_the_packages_that_the_notebooks_import():
    code = "\n".join(map(text, ROOT.glob("notebooks/*.py")))
    imported = set(re.findall(r"(?m)^\s*(?:import|from) (\w+)", code)) - sys.stdlib_module_names
    named = versions(shlex.split(cli.NOTEBOOK_PACKAGES), ">=")
    assert imported - {*versions(PROJECT["dependencies"], ">="), "effconn", "IPython"} <= set(named)
    declared = versions(EXTRAS["notebooks"] + EXTRAS["dask"] + EXTRAS["peers"], ">=")
    assert [name for name, least in named.items() if least not in (None, declared[name])] == []


def test_type_checkers_see_every_public_name(tmp_path):
    assert Path(ec.__file__).with_name("py.typed").exists()
    seen = ["ec.infer([])", "ec.simulate.sparse_network(9)", "ec.evaluate.auc", "ec.plot.series"]
    seen += [f"ec.{name}" for name in ec.__all__]
    lines = ["import effconn as ec", *(f"reveal_type({name})" for name in seen), "ec.infre"]
    (tmp_path / "user.py").write_text("\n".join(lines), encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "lib", str(tmp_path / "user.py")]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    types = re.findall(r'Revealed type is "(.*)"', report)
    assert len(types) == len(seen) and types[0].endswith(".Network")
    assert [name for name, kind in zip(seen, types) if re.match(r"Any$|def \(\*Any", kind)] == []
    assert 'has no attribute "infre"' in report
