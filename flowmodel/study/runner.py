"""Runs replications on joblib, and hands them back in order however they were shared out."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from flowmodel.analysis import periods
from flowmodel.analysis.plan import Plan
from flowmodel.analysis.run_summary import RunSummary
from flowmodel.errors import DeadlockError, ModelError
from flowmodel.inputs import values
from flowmodel.study.progress import progress_bar
from flowmodel.study.simulation import check_length

if TYPE_CHECKING:
    from flowmodel.study.model import Model


@dataclass(frozen=True)
class _Task:
    #: None where there is only one model.
    scenario: str | None
    model: Model
    plan: Plan
    number: int

    def __str__(self) -> str:
        of = "" if self.scenario is None else f' of "{self.scenario}"'
        return f"Replication {self.number}{of} (seed {self.plan.seed_of(self.number)})"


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


def _perform(task: _Task) -> RunSummary | _Failure:
    plan, seed = task.plan, task.plan.seed_of(task.number)
    try:
        result = task.model.run(plan.until, warmup=plan.warmup, seed=seed, record=plan.record)
        summary = RunSummary(result, plan)
        summary.condense()
        return summary
    except Exception as error:
        return _Failure(_named(error, task), traceback.format_exc())


def _named(error: Exception, task: _Task) -> Exception:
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
    named.__cause__ = error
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
        enough: Callable[[RunSummary], bool] | None = None,
    ) -> dict[Any, list[RunSummary]]:
        """Replicate each model ``n`` times, or until ``enough``, shown each in turn, says so."""
        for name, model in models.items():
            _check_fits(name, model, plan)
        summaries: dict[Any, list[RunSummary]] = {name: [] for name in models}
        finished = False

        def tasks() -> Iterator[_Task]:
            return (_Task(name, m, plan, i) for i in range(n) for name, m in models.items())

        with (
            progress_bar(None if enough else n * len(models), self.progress) as tick,
            self._outcomes(takewhile(lambda _: not finished, tasks())) as outcomes,
        ):
            for task in tasks():
                try:
                    if (outcome := next(outcomes, None)) is None:
                        break
                except BrokenExecutor as error:
                    # A worker that is killed, as for want of memory, cannot say what it ran.
                    error.add_note(f"{task} is the first that did not come back.")
                    raise
                # Workers may have run ahead, and one job would never have seen those runs.
                if finished:
                    continue
                if isinstance(outcome, _Failure):
                    raise outcome.reported()
                summaries[task.scenario].append(outcome)
                finished = enough is not None and enough(outcome)
                tick()
        return summaries

    @contextmanager
    def _outcomes(self, tasks: Iterator[_Task]) -> Iterator[Iterator[RunSummary | _Failure]]:
        from joblib import Parallel, delayed
        from joblib.parallel import get_active_backend

        streams = get_active_backend()[0].supports_return_generator
        parallel = Parallel(self.jobs, return_as="generator" if streams else "list")
        outcomes = parallel(map(delayed(_perform), tasks))
        try:
            yield iter(outcomes)
        except BaseException as error:
            # joblib stops its workers only if it sees the error, Ctrl-C included.
            if isinstance(outcomes, Generator):
                outcomes.throw(error)
            raise
