import json
import threading
from pathlib import Path

import pandas as pd
import pytest

import pacsim
from pacsim.spec.numbers import sizes

TABLE = "id,a,b\nx,0,1\ny,1,1\nz,0,0\n"


@pytest.mark.parametrize(
    "more", [[], ["--precision", "0.02", "--trials", "3e5"], ["--noise", "0.1", "--trials", "4000"]]
)
def test_bytes_do_not_depend_on_jobs(cli, more):
    outputs = {cli("run", "intervals", "--m", "10:400:30", "--jobs", jobs, "-o", "-", *more).out for jobs in (1, 2, 5)}
    assert len(outputs) == 1


def test_the_csv_is_the_data_frame(cli):
    cli("run", "thresholds", "--m", "5,50", "--trials", "1e3", "-o", "r.csv")
    written, returned = (
        pd.read_csv("r.csv"),
        pacsim.run("thresholds", m=[5, 50], trials=1000),
    )
    for column in "value", "ci_low", "log10_ci_high", "m", "quantity", "n_bad":
        assert written[column].tolist() == returned[column].tolist()
    assert json.loads(Path("r.csv.json").read_text())["command"][:3] == ["pacsim", "run", "thresholds"]
    assert sorted(path.name for path in Path().iterdir()) == ["r.csv", "r.csv.json"]


def test_the_seed_matters(cli):
    assert len({cli("run", "thresholds", "--m", 20, "--seed", seed).out for seed in (1, 2)}) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("50", [50]),
        ("3,1,3", [1, 3]),
        ("2:4", [2, 3, 4]),
        ("10:30:10", [10, 20, 30]),
        ("1:100:log3", [1, 10, 100]),
        ("1:3:log9", [1, 2, 3]),
        ("1e3", [1000]),
    ],
)
def test_grids(text, expected):
    assert sizes(text) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("intervls", "Did you mean 'intervals'"),
        ("intervals:size=3", "Choose from: n, lo, hi"),
        ("intervals:n=10,lo=7,hi=3", "lo ≤ hi"),
        ("intervals:n=__import__('os')", "must be a number"),
        ("intervals --eps 1", "below 1"),
        ("intervals --eps nan", "must be a number"),
        ("intervals --eps 0", "above 0"),
        ("intervals --eps 0.1:0.2", "start:end:step"),
        ("intervals --m 9:3", "empty"),
        ("intervals --m 1:1e9", "limit of 100,000"),
        ("intervals --m 2.5", "whole number"),
        ("intervals --m 1:99999 --eps 0.01:0.9:0.01", "limit is 1,000,000"),
        ("intervals --trials 0", "--trials"),
        ("intervals --confidence 95", "between 0 and 1"),
        ("intervals --quantity onion", "Did you mean 'union'"),
        ("intervals --learner erm:ties=last", "random, worst, best, first"),
        ("intervals --weight w", "--data"),
        ("disjoint --dist zipf", "weights of its own"),
        ("disjoint:count=30", "count × risk"),
        ("parities:d=40 --quantity hunter", "up to d=17"),
        ("conjunctions:d=99999", "too large"),
        ("errors", "--data"),
        ("errors --data nowhere.csv", "cannot read nowhere.csv"),
    ],
)
def test_bad_input_gets_one_message_and_harms_nothing(cli, arguments, cause):
    Path("r.csv").write_text("precious")
    outcome = cli("run", *arguments.split(), "-o", "r.csv", status=2)
    assert cause in outcome.err and outcome.err.count("Error") == 1
    assert Path("r.csv").read_text() == "precious" and len(list(Path().iterdir())) == 1


@pytest.mark.parametrize("output", ["t.csv", "./t.csv", "link.csv"])
def test_never_writes_over_the_input(cli, output):
    Path("t.csv").write_text(TABLE)
    Path("link.csv").symlink_to("t.csv")
    assert "also an input" in cli("run", "errors", "--data", "t.csv", "-o", output, status=2).err
    assert Path("t.csv").read_text() == TABLE


def test_a_failed_write_keeps_the_old_file(cli, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    Path("r.csv").write_text("precious")
    monkeypatch.setattr("os.fsync", full_disk)
    assert "No space" in cli("run", "thresholds", "--m", 5, "-o", "r.csv", status=1).err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("r.csv", "precious")]


def test_the_table_keeps_failure_from_the_union_bound_when_not_realizable(cli):
    Path("t.csv").write_text(TABLE)
    out = cli("run", "errors", "--data", "t.csv", "--m", 3).out
    assert "say nothing about a learner's failure" in out
    assert not any("failure" in line and "union" in line for line in out.splitlines())


def test_names_stay_text_in_the_terminal(cli):
    Path("t.csv").write_text("[bold]a\x1b[31m,b\n0,1\n0,1\n1,1\n")
    out = cli("describe", "errors", "--data", "t.csv").out
    assert "[bold]a" in out and "\x1b" not in out


def test_every_listed_problem_runs(cli):
    listed = cli("problems").out.split("From files")[0].splitlines()
    specs = [line.strip() for line in listed if line.startswith("  ") and not line.startswith("   ")]
    assert len(specs) >= 9
    for spec in specs:
        assert json.loads(cli("describe", spec, "--json").out)["problem"] == spec


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_a_step_that_reports_nothing_still_shows_progress(cli, monkeypatch, quiet):
    lines, is_shown = [], threading.Event()
    monkeypatch.setattr("pacsim.cli.progress.SILENT_SECONDS", 0)
    monkeypatch.setattr("pacsim.cli.progress.tell", lambda line: (lines.append(line), is_shown.set()))
    monkeypatch.setattr("pacsim.cli.deliver.save", lambda *_: quiet or is_shown.wait(60))
    cli("show", "thresholds", *quiet)
    assert lines == [] if quiet else lines[0].startswith("Working: ")


@pytest.mark.parametrize(
    "line",
    [
        "run lines:grid=20 --learner superquantile --learner median-of-means --m 10:200:10 --trials 9000",
        "sample-size thresholds:n=30 --noise 0.4 --eps 0.04 --method direct --trials 20000",
    ],
)
def test_bytes_of_the_short_cuts_do_not_depend_on_jobs(cli, line):
    assert cli(*line.split(), "--jobs", 1, "-o", "-").out == cli(*line.split(), "--jobs", 3, "-o", "-").out


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        ("run errors t.csv --group g", "--group"),
        ("sample-size errors t.csv --ignore g --levels levels.csv", "--levels"),
        ("run thresholds --quantity misleading --learner gibbs", "--learner"),
        ("run thresholds --quantity union --precision 0.1", "--precision"),
        ("run thresholds --quantity union --method exact", "--method"),
        ("run thresholds --method exact --trials 5", "--trials"),
        ("sample-size --hypotheses 9 --trials 5", "--trials"),
        ("run errors t.csv --group g --risk worst-group --m 3", None),
        ("run errors t.csv --group g --learner tilted:tau=0 --m 3 --trials 99", None),
        ("run errors t.csv --ignore g --levels levels.csv --learner srm --m 3 --precision 0.5 --trials 99", None),
    ],
)
def test_an_option_that_changes_nothing_is_named(cli, arguments, flag):
    Path("t.csv").write_text("a,b,g\n0,1,x\n0,0,y\n1,1,x\n0,1,y\n")
    Path("levels.csv").write_text("name,level\na,1\nb,2\n")
    notes = [line for line in cli(*arguments.split()).err.splitlines() if "changes nothing" in line]
    assert [note.split()[0] for note in notes] == ([flag] if flag else [])
