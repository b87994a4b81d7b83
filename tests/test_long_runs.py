"""Real processes: killed and resumed, and on a Dask cluster that listens on loopback only."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import pacsim

LONG = ["run", "intervals", "--m", "20:400:60", "--precision", "0.002", "--trials", "1e5", "--jobs", "1", "--quiet"]
LONG += ["--plugin", Path(__file__).with_name("saving_often.py")]


def start(folder, *arguments, module="pacsim"):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True)


def finish(process, status=0):
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == status, errors
    return errors


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, process.communicate()[1]
        time.sleep(0.02)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    finish(start(folder, *LONG, "-o", "r.csv"))
    return (folder / "r.csv").read_bytes()


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, unbroken, how, status):
    run = start(tmp_path, *LONG, "-o", "r.csv")
    wait_for((tmp_path / "r.csv.progress").exists, run)
    run.send_signal(how)
    assert "Traceback" not in finish(run, status) and not (tmp_path / "r.csv").exists()
    with pytest.raises(ProcessLookupError):
        os.killpg(run.pid, 0)
    assert "Resuming" in finish(start(tmp_path, *LONG, "-o", "r.csv"))
    assert (tmp_path / "r.csv").read_bytes() == unbroken and not (tmp_path / "r.csv.progress").exists()


@pytest.fixture
def saving_always(monkeypatch):
    monkeypatch.setattr("pacsim.engine.ledger._SAVE_EVERY_SECONDS", -1)


@pytest.mark.parametrize("stop_at", [1, 4, 9])
@pytest.mark.parametrize("compute", [pacsim.run, pacsim.sample_size])
def test_any_stopping_point_resumes_to_the_same_table(tmp_path, saving_always, compute, stop_at):
    options = {"eps": 0.1, "precision": 0.05, "trials": 20_000, "method": "auto,direct"}
    calls = iter(range(1, stop_at))

    def interrupt(label, fraction):
        if next(calls, None) is None:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compute("thresholds", checkpoint=tmp_path / "p", progress=interrupt, **options)
    assert compute("thresholds", checkpoint=tmp_path / "p", **options).equals(compute("thresholds", **options))


@pytest.mark.parametrize("change", ["data", "seed", "version", "damage"])
def test_other_progress_is_never_mixed_in(tmp_path, saving_always, monkeypatch, caplog, change):
    caplog.set_level("INFO", "pacsim")
    table, saved = tmp_path / "t.csv", tmp_path / "p"
    table.write_text("a,b\n0,1\n1,0\n0,1\n")
    options = {"data": table, "m": 3, "trials": 500}
    pacsim.run("errors", checkpoint=saved, **options)
    if change == "data":
        table.write_text("a,b\n0,1\n1,1\n0,1\n")
    elif change == "seed":
        options["seed"] = 1
    elif change == "version":
        monkeypatch.setattr("pacsim.study.execution.source_digest", lambda: "newer")
    else:
        saved.write_bytes(saved.read_bytes()[:-30])
    assert pacsim.run("errors", checkpoint=saved, **options).equals(pacsim.run("errors", **options))
    assert "Starting afresh" in caplog.text


def test_a_full_disk_loses_no_progress(cli, saving_always, monkeypatch):
    arguments, room, fsync = ["run", "intervals", "--m", "10,200", "--trials", 3000], iter(range(2)), os.fsync

    def filling(descriptor):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", filling)
    assert "No space" in cli(*arguments, "-o", "r.csv", status=1).err
    monkeypatch.setattr("os.fsync", fsync)
    assert "Resuming" in cli(*arguments, "-o", "r.csv").err
    assert Path("r.csv").read_text() == cli(*arguments, "-o", "-").out


class Dask:
    """A scheduler and its workers, on loopback."""

    LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

    def __init__(self, folder):
        self.folder, self.processes, file = folder, [], folder / "scheduler.json"
        self.scheduler = self.start("scheduler", *self.LOOPBACK, "--port", 0, "--scheduler-file", file, module="dask")
        wait_for(lambda: file.exists() and file.read_text().strip().endswith("}"), self.scheduler)
        self.address = json.loads(file.read_text())["address"]

    def start(self, *arguments, **options):
        self.processes.append(start(self.folder, *arguments, **options))
        return self.processes[-1]

    def add_workers(self, count, *more):
        arguments = "worker", self.address, *self.LOOPBACK, "--nthreads", 1, "--no-nanny", *more
        workers = [self.start(*arguments, module="dask") for _ in range(count)]
        for worker in workers:
            assert any("Registered to" in line for line in worker.stderr)
        return workers

    def start_long_run(self):
        run = self.start(*LONG, "--scheduler", self.address, "-o", "r.csv")
        wait_for((self.folder / "r.csv.progress").exists, run)
        return run


@pytest.fixture
def dask(tmp_path):
    cluster = Dask(tmp_path)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_bytes(tmp_path, dask, unbroken):
    doomed, _ = dask.add_workers(2)
    run = dask.start_long_run()
    doomed.kill()
    finish(run)
    assert (tmp_path / "r.csv").read_bytes() == unbroken
    options = {"m": 5, "trials": 500, "learner": ["tilted:t=-2", lambda losses: losses.max(axis=-1)]}
    assert pacsim.run("lines", scheduler=dask.address, **options).equals(pacsim.run("lines", **options))
    noisy_mean = pacsim.learner(lambda x, y, rng: lambda new: rng.normal(y.mean(), 0.1), name="noisy mean")
    options = {"m": 5, "trials": 300, "learner": ["star", "ridge", noisy_mean], "quantity": "excess_risk", "jobs": 1}
    assert pacsim.run("lines", scheduler=dask.address, **options).equals(pacsim.run("lines", **options))
    options = {"m": 50, "trials": 300, "quantity": "unrepresentative,optimism"}
    assert pacsim.run("unions", scheduler=dask.address, **options).equals(pacsim.run("unions", **options))


def test_a_task_that_errs_and_a_lost_scheduler_each_end_in_one_message(dask):
    def exhausting(losses):
        raise MemoryError

    dask.add_workers(1)
    with pytest.raises(OSError, match=r"a task failed on the cluster .*MemoryError"):
        pacsim.run("lines", scheduler=dask.address, m=5, learner=exhausting)
    run = dask.start_long_run()
    dask.scheduler.kill()
    errors = finish(run, 1)
    assert f"Error: lost the Dask scheduler at {dask.address}" in errors and "Traceback" not in errors


def test_a_worker_without_pacsim_is_named(cli, dask):
    Path("hide.py").write_text("import sys\nsys.modules['pacsim'] = None\n")
    dask.add_workers(1, "--preload", "hide.py")
    errors = cli("run", "thresholds", "--scheduler", dask.address, status=1).err
    assert "every worker need this version of pacsim" in errors


def test_an_unreachable_scheduler_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr("pacsim.engine.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:  # bound by this test, and never listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert (
            f"cannot reach a Dask scheduler at {address}"
            in cli("run", "intervals", "--scheduler", address, status=2).err
        )


def test_a_busy_scheduler_is_waited_for(dask, monkeypatch):
    monkeypatch.setattr("pacsim.engine.cluster._CONNECT_SECONDS", 0.2)
    dask.scheduler.send_signal(signal.SIGSTOP)
    threading.Timer(1.5, dask.scheduler.send_signal, [signal.SIGCONT]).start()
    options = {"m": 5, "quantity": "union"}
    assert pacsim.run("thresholds", scheduler=dask.address, **options).equals(pacsim.run("thresholds", **options))
