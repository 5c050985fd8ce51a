"""Runs replications on joblib, and hands them back in order however they were shared out."""

from __future__ import annotations

import os
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from flowmodel.analysis import periods
from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.experiments.run_summary import KindsSeen, RunSummary
from flowmodel.errors import DeadlockError, ModelError
from flowmodel.inputs import values
from flowmodel.inputs.scipy_support import keep_normals_in_pickles
from flowmodel.study.backends import backend
from flowmodel.study.progress import progress_bar
from flowmodel.study.simulation import check_length
from flowmodel.study.worker import Caller, SentWarning

if TYPE_CHECKING:
    from flowmodel.study.model import Model

Gathered = TypeVar("Gathered")

#: What ends a study through no fault of the model: Ctrl-C, or the death of a worker.
STOPS = (KeyboardInterrupt, BrokenExecutor)


@dataclass(frozen=True)
class RunTask:
    """One replication."""

    #: None where there is only one model.
    scenario: str | None
    model: Model
    plan: Plan
    number: int
    #: What to bring back from the run's result, in place of its summary.
    read: Callable[[Any], Any] | None = None

    def __str__(self) -> str:
        of = "" if self.scenario is None else f' of "{self.scenario}"'
        return f"Replication {self.number}{of} (seed {self.plan.seed_of(self.number)})"


#: Does the tasks, and gives what each brings back, in order.
Perform = Callable[[Iterable[RunTask]], Iterator[Any]]
#: What each task brings back, with the warnings that it gave in a worker.
_Outcomes = Generator[tuple[Any, list[SentWarning]], None, None]


@dataclass(frozen=True)
class _Failure:
    """An error as a value, so that the lowest number is reported and not the first to fail."""

    error: Exception
    #: An error's cause does not survive the way back from another process, but this text does.
    details: str
    process: int = field(default_factory=os.getpid)

    def reported(self) -> Exception:
        if self.process != os.getpid():
            self.error.add_note(f"\nIn the worker:\n{self.details}")
        return self.error


def _check_fits(scenario: str | None, model: Model, plan: Plan) -> None:
    try:
        check_length(model, plan.until, plan.warmup)
        if plan.period is not None and plan.until is not None:
            periods.check_count(plan.until, plan.period)
    except ModelError as error:
        named = "" if scenario is None else f'Scenario "{scenario}": '
        raise ModelError(f"{named}{error}") from None


def _attempt(task: RunTask) -> Any:
    plan, seed = task.plan, task.plan.seed_of(task.number)
    try:
        result = task.model.run(plan.until, warmup=plan.warmup, seed=seed, record=plan.record)
        if task.read is not None:
            return task.read(result)
        summary = RunSummary(result, plan)
        summary.condense()
        return summary
    except Exception as error:
        return _Failure(_named(error, task), traceback.format_exc())


def _named(error: Exception, task: RunTask) -> Exception:
    plan = task.plan
    reason = error if isinstance(error, ModelError | DeadlockError) else repr(error)
    until = "" if plan.until is None else f"until={plan.until:.15g}, "
    warmup = f"warmup={plan.warmup:.15g}, " if plan.warmup else ""
    message = (
        f"{task} failed: {reason}\nTo run it alone: "
        f"model.run({until}{warmup}seed={plan.seed_of(task.number)}, trace=True)"
    )
    named: Exception = ModelError(message)
    if isinstance(error, DeadlockError):
        named = DeadlockError(message, error.ring, error.result)
    named.__cause__, vars(named)["scenario"] = error, task.scenario
    return named


@dataclass(frozen=True)
class Runner:
    """How the work is done, which has no bearing on the numbers."""

    jobs: int | None
    progress: bool | None

    def __post_init__(self) -> None:
        if self.jobs is not None and not (values.is_number(self.jobs) and self.jobs == -1):
            values.whole("jobs", self.jobs, 1, also=", or -1 for every core")
        values.one_of("progress", self.progress, None, True, False)

    def run(
        self,
        models: Mapping[Any, Model],
        plan: Plan,
        n: int,
        gather: Callable[[dict[Any, list[RunSummary]]], Gathered],
        enough: Callable[[RunSummary], bool] | None = None,
    ) -> Gathered:
        """Replicate each model ``n`` times, or until ``enough``, shown each in turn, says so.

        ``gather`` makes the answer from each model's runs, and after a stop from those so far.
        """
        for name, model in models.items():
            _check_fits(name, model, plan)
        done: list[RunSummary] = []
        tasks = (RunTask(name, m, plan, i) for i in range(n) for name, m in models.items())
        finished = threading.Event()
        kinds = KindsSeen()

        def gathered() -> Gathered:
            # Scenarios are paired, so only whole rounds count, unless there is not even one.
            runs = done[: len(done) - len(done) % len(models)] or done
            names = enumerate(list(models)[: len(runs)])
            return gather({name: runs[place :: len(models)] for place, name in names})

        try:
            with self.working(None if enough else n * len(models), "Replicating", finished) as do:
                for summary in do(tasks):
                    kinds.add(summary)
                    done.append(summary)
                    if enough is not None and enough(summary):
                        finished.set()
        except STOPS as stop:
            keep(stop, gathered() if done else None)
            raise
        return gathered()

    @contextmanager
    def working(
        self, total: int | None, title: str, finished: threading.Event | None = None
    ) -> Iterator[Perform]:
        """Any number of rounds of tasks, under one bar. Once ``finished``, none gives anything."""
        under_way: list[_Outcomes] = []
        is_finished = (finished or threading.Event()).is_set

        def perform(tasks: Iterable[RunTask]) -> Iterator[Any]:
            sent: deque[RunTask] = deque()

            def wanted() -> Iterator[RunTask]:
                for task in takewhile(lambda _: not is_finished(), tasks):
                    sent.append(task)
                    yield task

            try:
                under_way[:] = [self._outcomes(wanted())]
                for outcome, warned in under_way[0]:
                    task = sent.popleft()
                    # Workers may have run ahead, and one job would never have seen those runs.
                    if is_finished():
                        continue
                    for warning in warned:
                        warning.issue()
                    if isinstance(outcome, _Failure):
                        raise outcome.reported()
                    if task.read is None:
                        outcome.attach(task.model.network)
                    tick()
                    yield outcome
            except BrokenExecutor as error:
                # A worker that is killed, as for want of memory, cannot say what it was running.
                error.add_note(f"{sent[0]} is the first that did not come back.")
                raise

        with progress_bar(total, title, self.progress) as tick:
            try:
                yield perform
            except BaseException as error:
                # joblib stops its workers only if it sees the error, Ctrl-C included.
                if under_way:
                    under_way[0].throw(error)
                raise

    def _outcomes(self, tasks: Iterator[RunTask]) -> _Outcomes:
        # Making a Parallel, even of one job, settles the start method of multiprocessing.
        if effective_n_jobs(self.jobs) == 1:
            return ((_attempt(task), []) for task in tasks)
        keep_normals_in_pickles()
        call, parallel = delayed(Caller().call), Parallel(self.jobs, backend(), "generator")
        outcomes: _Outcomes = parallel(call(_attempt, task) for task in tasks)
        return outcomes


def keep(stop: BaseException, result: object) -> None:
    """Put what was finished before a stop on the exception, as its ``result``."""
    vars(stop)["result"] = result
    if result is not None:
        stop.add_note(
            "The finished runs are in this exception's .result; in a notebook or at the prompt, "
            "that is sys.last_value.result."
        )
