"""A progress bar for long work, where somebody is watching."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_QUIET_SECONDS = 1.0


class _Bar(tqdm):  # type: ignore[type-arg]
    # tqdm's own lock is one of multiprocessing's, and making it settles the user's start method.
    _lock = threading.RLock()
    monitor_interval = 0


@contextmanager
def progress_bar(
    total: int | None, title: str, wanted: bool | None
) -> Iterator[Callable[[], object]]:
    """Give a function to call after each run. With ``wanted=None``, a pipe gets no bar."""
    # Python has a prompt, ps1, only in an interactive session, which includes a notebook.
    watched = hasattr(sys, "ps1") or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if wanted is None else wanted):
        yield lambda: None
        return

    delay = 0 if wanted else _QUIET_SECONDS
    with _Bar(desc=title, total=total, unit=" runs", leave=False, delay=delay, miniters=0) as bar:
        # tqdm draws only when updated, and the first run alone may take minutes.
        first_draw = threading.Timer(delay + 0.05, bar.update, [0])
        first_draw.start()
        try:
            yield bar.update
        finally:
            first_draw.cancel()
            first_draw.join()
