import functools
import itertools
import os
import re
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress

import joblib
import psutil
import pytest

import flowmodel as fm
from flowmodel.study import backends
from flowmodel.study.backends import _OwnPool
from tests.study.models import clinic, desk

WAIT = ("system", "mean_wait")


def with_lambdas():
    """Local functions, which plain pickle cannot send to a worker."""
    slow = 1.5
    time = fm.Draw(lambda entity, generator: slow * generator.uniform(4, 9))
    return clinic().replace("nurse", time=time), {"p90": lambda result: result.percentile(90)}


def everything(**options):
    model, measures = with_lambdas()
    runs = model.replicate(
        4, until=200, seed=1, measures=measures, by="kind", precision={WAIT: 2}, **options
    )
    sweep = model.sweep({"nurse.servers": [2, 3]}, 3, until=200, seed=1, **options)
    assert runs.n > 4
    tables = runs.runs(), runs.summary("kind"), runs.by_period(), sweep.summary()
    return [table.to_csv() for table in tables]


def processes(**options):
    measures = {"pid": lambda result: os.getpid()}
    runs = clinic().replicate(4, until=50, seed=1, measures=measures, **options)
    return set(runs.interval("pid").values)


def test_numbers_do_not_depend_on_jobs():
    assert everything(jobs=2) == everything(jobs=1)
    assert os.getpid() not in processes(jobs=2)


def test_the_users_back_end_is_used():
    expected = everything()
    with joblib.parallel_config("threading", n_jobs=5):
        assert everything() == expected
        assert processes(jobs=2) == {os.getpid()}


INSIDE_A_LOOP = """
import sys, time, joblib, flowmodel as fm
model = fm.Model(fm.Arrivals("door", fm.Every(1)) >> fm.Exit("out"))
naps = (joblib.delayed(time.sleep)(0.05) for _ in range(12))
loop = joblib.Parallel(int(sys.argv[1]), return_as="generator", batch_size=1)(naps)
try:
    model.replicate(2, until=5, jobs=2, measures={"fails": lambda result: 1 / 0})
except fm.ModelError:
    print(sum(model.replicate(2, until=5, jobs=2).n for _ in loop))
"""


@pytest.mark.slow
@pytest.mark.parametrize("theirs", ["2", "3"])
def test_a_study_inside_the_users_own_parallel_loop_lets_both_finish(theirs):
    command = [sys.executable, "-c", INSIDE_A_LOOP, theirs]
    assert subprocess.check_output(command, timeout=300) == b"24\n"


@pytest.mark.slow
def test_workers_are_reused_and_replaced_if_one_is_killed_between_studies():
    processes(jobs=2)
    ours = {child.pid for child in psutil.Process().children()}
    workers = {int(pid) for pid in processes(jobs=2)}
    assert workers <= ours
    psutil.Process(min(workers)).kill()
    wait_for(lambda: _OwnPool._latest[1]._flags.broken)
    assert processes(jobs=2).isdisjoint(workers)


class OddWarning(UserWarning):
    def __init__(self, what, seed):
        super().__init__(f"{what} in run {seed % 2}")


def warn(result):
    warnings.warn(OddWarning("odd", result.seed), stacklevel=1)
    return 0


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("action", "runs"), [("always", [0, 1, 0, 1]), ("default", [0, 1]), ("ignore", [])]
)
def test_warnings_go_through_the_users_filters(action, runs, jobs, capfd):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error", OddWarning)
        warnings.filterwarnings(action, module=re.escape(__name__))
        clinic().replicate(4, until=20, seed=1, jobs=jobs, measures={"x": warn})
    shown = [(each.category, str(each.message), each.filename) for each in caught]
    assert shown == [(OddWarning, f"odd in run {run}", __file__) for run in runs]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.filterwarnings("error")
def test_a_warning_that_the_user_made_an_error_fails_its_replication(jobs):
    measures = {"x": lambda result: warnings.warn("odd", stacklevel=1)}
    with pytest.raises(fm.ModelError, match=r"Replication 0 .*odd"):
        clinic().replicate(4, until=20, seed=1, jobs=jobs, measures=measures)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_numbers_and_errors(tmp_path, monkeypatch):
    import dask
    from distributed import Client, LocalCluster

    expected = everything()
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard, the scheduler would serve its status on a fixed port.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path),
        ) as cluster,
        Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        assert everything() == expected
        assert processes() <= set(client.run(os.getpid).values())
        with pytest.raises(fm.ModelError, match=r"Replication 2 \(seed 1000002\)"):
            clinic().replicate(5, until=50, seed=1, measures=failing_from(2))
        kept = kept_after_a_death(tmp_path, monkeypatch)
    assert kept.equals(clinic().replicate(3, until=50, seed=1).runs())


def failing_from(number):
    def measure(result):
        # The first failure is the slowest, so that a later one comes back before it.
        time.sleep(0.2 * (result.seed % 1000 == number))
        return 1 / (result.seed % 1000 < number)

    return {"ratio": measure}


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_lowest_failure_is_reported_with_its_seed(jobs, recwarn):
    with pytest.raises(fm.ModelError) as caught:
        clinic().replicate(20, until=50, warmup=5, seed=1, jobs=jobs, measures=failing_from(3))
    assert str(caught.value).startswith("Replication 3 (seed 1000003) failed: ")
    assert "model.run(until=50, warmup=5, seed=1000003, trace=True)" in str(caught.value)
    assert ", in measure" in str(caught.getrepr(style="native"))
    assert not recwarn.list


@pytest.mark.slow
def test_a_worker_that_dies_is_reported_with_the_first_missing_replication():
    with pytest.raises(BrokenExecutor) as caught:
        clinic().replicate(4, until=50, seed=1, jobs=2, measures={"x": lambda r: os._exit(1)})
    assert caught.value.__notes__[0].startswith("Replication 0 (seed 1000000) is the first")
    assert caught.value.result is None


def kept_after_a_death(tmp_path, monkeypatch):
    back = tmp_path / "runs that are back"
    back.write_text("")

    @contextmanager
    def tally(*_):
        yield lambda: back.write_text(back.read_text() + "x")

    def die_in_the_fourth(result):
        if result.seed % 1000 == 3:
            wait_for(lambda: back.read_text() == "xxx")
            os._exit(1)
        return 0

    monkeypatch.setattr("flowmodel.study.runner.progress_bar", tally)
    with pytest.raises(BrokenExecutor) as caught:
        clinic().replicate(4, until=50, seed=1, jobs=2, measures={"x": die_in_the_fourth})
    return caught.value.result.runs().drop(columns="x")


@pytest.mark.slow
def test_a_worker_that_dies_loses_no_run_that_had_come_back(tmp_path, monkeypatch):
    kept = kept_after_a_death(tmp_path, monkeypatch)
    assert kept.equals(clinic().replicate(3, until=50, seed=1).runs())


def test_a_failure_past_the_precision_is_never_seen():
    options = {"precision": {WAIT: 1000}, "measures": failing_from(2), "jobs": 2}
    assert clinic().replicate(2, until=50, seed=1, **options).n == 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_deadlock_keeps_its_ring_and_names_its_scenario(jobs):
    first = fm.Process("a", lambda entity: 1)
    ring = fm.Model(
        fm.Arrivals("door", fm.Every(1))
        >> first
        >> fm.Process("b", 1, route=fm.Shares([1, 0]))
        >> [first, fm.Exit("out")]
    )
    with pytest.raises(
        fm.DeadlockError, match=r'Replication 0 of "ring" \(seed 4000000\)'
    ) as caught:
        fm.compare({"fine": desk(fm.Every(2), 1), "ring": ring}, 3, until=20, seed=4, jobs=jobs)
    assert (set(caught.value.ring), caught.value.result.seed) == ({"a", "b"}, 4_000_000)


ENDLESS = """
import os, pathlib, sys, time
import flowmodel as fm

def started(entity):
    if entity.id == 1:
        pathlib.Path(f"{os.getpid()}.pid").touch()

door = fm.Arrivals("door", fm.Every(1), on_enter=started)
try:
    fm.Model(door >> fm.Exit("out")).replicate(8, until=1e9, jobs=2, record=False)
except KeyboardInterrupt:
    # Stay alive, as a notebook's kernel does.
    print("interrupted", flush=True)
    sys.stdin.read()
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("send", ["killpg", "kill"], ids=["from a terminal", "to the parent alone"])
def test_ctrl_c_leaves_no_workers(send, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
            workers = [psutil.Process(int(path.stem)) for path in tmp_path.glob("*.pid")]
            getattr(os, send)(child.pid, signal.SIGINT)
            assert child.stdout.readline() == b"interrupted\n"
            assert [worker for worker in workers if worker.is_running()] == []
        except BaseException:
            os.killpg(child.pid, signal.SIGKILL)
            raise


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_sigterm_leaves_no_workers(tmp_path):
    command = [sys.executable, "-c", ENDLESS]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as child:
        try:
            wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
            helpers = psutil.Process(child.pid).children(recursive=True)
            child.terminate()
            assert child.wait() == -signal.SIGTERM
            wait_for(lambda: not any(map(is_alive, helpers)))
        except BaseException:
            os.killpg(child.pid, signal.SIGKILL)
            raise


def interrupted(study, at, **options):
    """What a study keeps if Ctrl-C comes in its run of this number, counted from 0."""
    runs = itertools.count()

    def measure(result):
        if next(runs) == at:
            raise KeyboardInterrupt
        return 0

    with pytest.raises(KeyboardInterrupt) as caught:
        study(until=100, seed=1, measures={"x": measure}, **options)
    return caught.value.result


def test_ctrl_c_keeps_the_finished_replications():
    kept = interrupted(clinic().replicate, 3, n=10)
    assert kept.runs().drop(columns="x").equals(clinic().replicate(3, until=100, seed=1).runs())
    assert interrupted(clinic().replicate, 0, n=10) is None


def test_ctrl_c_before_a_precision_says_that_it_was_not_reached():
    kept = interrupted(clinic().replicate, 4, n=2, precision={WAIT: 1e-6})
    assert (kept.n, kept.precise) == (4, False)
    assert "Interrupted after 4 replications" in str(kept)


def test_ctrl_c_keeps_a_sweeps_whole_rounds_or_else_the_points_it_reached():
    grid = {"nurse.servers": [1, 2, 3]}
    kept = interrupted(clinic().sweep, 7, grid=grid, n=10)
    assert kept.table(*WAIT).equals(clinic().sweep(grid, 2, until=100, seed=1).table(*WAIT))
    kept = interrupted(clinic().sweep, 2, grid=grid, n=10)
    assert kept.table(*WAIT)["n"].to_dict() == {1: 1, 2: 1}
    assert kept.plot().lines[0].get_xdata().tolist() == [1, 2]


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_workers_stop_quietly_with_tasks_that_nobody_has_picked_up():
    pool = backends.backend()
    pool.configure(2, None)
    # A callback runs in loky's own thread, which meanwhile picks nothing up.
    held = threading.Event()
    pool.submit(functools.partial(time.sleep, 0.1), lambda _: (held.set(), time.sleep(0.3)))
    assert held.wait(60)
    late = pool.submit(int, bool)
    pool.abort_everything()
    assert "shutdown" in str(late.exception())
