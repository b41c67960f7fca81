"""Trouble with a Dask cluster is a clear message, and leaves a file that resumes."""

import threading
from importlib import import_module

import pytest

import certeq

distributed = pytest.importorskip("distributed")
sweeping = import_module("certeq.api.sweep")
GRID = ("sweep", "scanner-range", "--grid", "p=0:1:8", "--no-bounds")


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr("certeq.sim.runs.cluster.CONNECTION_SECONDS", 2)
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as local:
        yield local


def cancel_all(cluster):
    scheduler = cluster.scheduler

    async def cancel():
        for name, client in list(scheduler.clients.items()):
            scheduler.stimulus_cancel([task.key for task in client.wants_what], name, True, "test", "")

    cluster.sync(cancel)


def close_scheduler(cluster):
    cluster.close()


@pytest.mark.parametrize(("trouble", "cause"), [(cancel_all, "cancelled a task"), (close_scheduler, "was lost")])
def test_a_sweep_resumes_after_trouble(cli, cluster, tmp_path, monkeypatch, trouble, cause):
    cluster.scale(1)
    path = tmp_path / "out.jsonl"
    store = sweeping.Journal.add

    def store_then_disturb(journal, position, line):
        store(journal, position, line)
        if position == 1:
            trouble(cluster)

    with monkeypatch.context() as patch:
        patch.setattr(sweeping.Journal, "add", store_then_disturb)
        ended = cli(*GRID, "--scheduler", cluster.scheduler_address, "-o", path)
    assert (ended.code, cause in ended.err, "resumes" in ended.err) == (3, True, True), ended.err
    assert 2 <= len(path.read_text().splitlines()) < 8
    cli(*GRID, "--jobs", 1, "-o", path)
    assert path.read_text() == cli(*GRID, "--jobs", 1).out


@pytest.mark.parametrize("line", ["sweep safe-row", "simulate safe-row --true t1 --horizon 5 --runs 2"])
def test_a_scheduler_with_no_workers_is_reported(cli, cluster, monkeypatch, line):
    monkeypatch.setattr("certeq.sim.runs.cluster.FIRST_WORKER_SECONDS", 0)
    ended = cli(*line.split(), "--scheduler", cluster.scheduler_address)
    assert (ended.code, "has no workers" in ended.err, "dask worker" in ended.err) == (3, True, True)


def test_a_worker_that_comes_late_is_waited_for(cli, cluster):
    threading.Timer(1, cluster.scale, [1]).start()
    ended = cli("sweep", "safe-row", "--scheduler", cluster.scheduler_address)
    assert (ended.code, ended.out) == (0, cli("sweep", "safe-row").out)


def test_an_error_of_the_work_is_not_blamed_on_the_cluster(cluster):
    from certeq.sim.runs.workers import spread

    cluster.scale(1)
    with pytest.raises(certeq.InputError, match="no such file"):
        list(spread(certeq.load, ["gone.yaml"], jobs=1, scheduler=cluster.scheduler_address))
