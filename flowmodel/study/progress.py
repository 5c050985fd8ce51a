"""A progress bar for long work, where somebody is watching."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(
    total: int | None, title: str, wanted: bool | None
) -> Iterator[Callable[[], object]]:
    """Give a function to call after each run. With ``wanted=None``, a pipe gets no bar."""
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    watched = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if wanted is None else wanted):
        yield lambda: None
        return

    from tqdm import tqdm

    # A notebook shows what goes to stderr as if it were an error.
    stream = sys.stdout if in_notebook else sys.stderr
    delay = 0 if wanted else _QUIET_SECONDS
    with tqdm(
        desc=title,
        total=total,
        unit=" runs",
        file=stream,
        leave=False,
        delay=delay,
        miniters=0,
    ) as bar:
        # tqdm draws only when updated, and the first run alone may take minutes.
        first_draw = threading.Timer(delay + 0.05, bar.update, [0])
        first_draw.start()
        try:
            yield bar.update
        finally:
            first_draw.cancel()
            first_draw.join()
