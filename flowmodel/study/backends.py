"""The joblib back end in force, mended where a study on it would hang or stop with a crash."""

from __future__ import annotations

from concurrent.futures import BrokenExecutor
from typing import Any, ClassVar

from joblib.externals.loky import ProcessPoolExecutor
from joblib.parallel import (
    BACKENDS,
    AutoBatchingMixin,
    LokyBackend,
    ParallelBackendBase,
    get_active_backend,
)

_IDLE_SECONDS = 300


def backend() -> Any:
    chosen, _ = get_active_backend()
    if isinstance(chosen, LokyBackend):
        return _OwnPool(chosen)
    return _reporting_deaths(chosen) if type(chosen) is BACKENDS.get("dask") else chosen


class _OwnPool(AutoBatchingMixin, ParallelBackendBase):  # type: ignore[misc]
    """Workers apart from joblib's shared ones, which cannot change in number while in use."""

    supports_retrieve_callback = True
    #: The latest pool after its settings, since new workers take seconds to start.
    _latest: ClassVar[tuple[Any, Any]] = None, None

    def __init__(self, loky: Any) -> None:
        super().__init__(inner_max_num_threads=loky.inner_max_num_threads)
        self._loky = loky

    def effective_n_jobs(self, n_jobs: int) -> int:
        return int(self._loky.effective_n_jobs(n_jobs))

    def configure(self, n_jobs: int, parallel: Any, **_: Any) -> int:
        count, given = self.effective_n_jobs(n_jobs), self._loky.backend_kwargs
        wanted = {
            "max_workers": count,
            "env": self._prepare_worker_env(count),
            "timeout": given.get("idle_worker_timeout", _IDLE_SECONDS),
            "initializer": given.get("initializer"),
            "initargs": given.get("initargs", ()),
        }
        settings, pool = _OwnPool._latest
        if settings != wanted or pool._flags.shutdown:
            pool = ProcessPoolExecutor(**wanted)
            _OwnPool._latest = wanted, pool
        self.parallel, self._workers = parallel, pool
        return count

    def submit(self, func: Any, callback: Any) -> Any:
        future = self._workers.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        # loky's thread would die of a KeyError over a task that it had yet to pick up.
        self._workers._flags.flag_as_shutting_down()
        with self._workers._work_ids.mutex:
            self._workers._work_ids.queue.clear()
        self._workers.shutdown(kill_workers=True)


def _reporting_deaths(dask: Any) -> Any:
    """joblib is never told of a task that Dask gives up on, as when it kills its workers."""

    class Cluster(type(dask)):  # type: ignore[misc]
        def submit(self, func: Any, callback: Any) -> Any:
            def report(future: Any) -> None:
                if error := future.exception():
                    callback(BrokenExecutor(f"Dask gave up on a replication: {error}"))

            future = super().submit(func, callback)
            future.add_done_callback(report)
            return future

    patience = dask.wait_for_workers_timeout
    return Cluster(client=dask.client, wait_for_workers_timeout=patience, **dask.submit_kwargs)
