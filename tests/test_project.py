"""The manual's examples run."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Blocks of sh and python are run. A block whose first line names a file, as a comment, is that file."""
    return re.findall(r"^```(sh|python|toml|csv)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(cli, page, monkeypatch, short_search):
    monkeypatch.setattr("pacsim.options.study.DEFAULT_TRIALS", 3000)
    monkeypatch.setattr("pacsim.api.race.DEFAULT_REPLAYS", 20)
    shutil.copytree(ROOT / "experiments", "experiments", ignore=shutil.ignore_patterns("data"))
    Path("results").mkdir()
    names = {}
    for language, code in examples(page):
        if named := re.match(r"# (\w+\.\w+)[ \n]", code):
            Path(named[1]).write_text(code)
        elif language == "python":
            exec(code, names)
        else:
            for line in code.replace("\\\n", "").splitlines():
                run_line(cli, line)


def run_line(cli, line):
    program, *arguments = shlex.split(line, comments=True)
    status = int(line.partition("# exits ")[2] or 0)
    if program == "pacsim":
        cli(*arguments, status=status)
    elif program not in ("make", "pip"):  # .ci/run does those
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        assert subprocess.run(line, shell=True, env=os.environ | {"PATH": path}, check=False).returncode == status


@pytest.mark.parametrize("page", [*PAGES, ROOT / "results/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tutorial_runs_and_shows_each_figure_once(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"{(ROOT / 'tests/shorter.py').read_text()}shorten_search(50)"))
    nbclient.execute(notebook, cwd=tmp_path, timeout=200)
    shown = [sum("image/png" in output.get("data", {}) for output in cell.outputs) for cell in cells]
    assert shown == [1, 0, 1, 1, 0, 0, 2, 1, 0, 0]
    assert all("is violated" in str(cell.outputs) for cell in cells[-2:])


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("pacsim", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
