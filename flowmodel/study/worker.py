"""Calls a function in a worker process as if in the process that asked for it."""

from __future__ import annotations

import os
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

# Warning filters belong to the whole process, and a cluster's worker may have several threads.
_FILTERS_IN_USE = threading.RLock()


@dataclass(frozen=True)
class SentWarning:
    """A warning from a worker. It goes in parts, since not every warning can be unpickled."""

    category: type[Warning]
    args: tuple[Any, ...]
    attributes: dict[str, Any]
    filename: str
    line: int
    module: str

    def issue(self) -> None:
        warning = self.category.__new__(self.category, *self.args)
        vars(warning).update(self.attributes)
        # This is where Python notes what it has shown, so that a line warns once and not per run.
        names = vars(sys.modules.get(self.module) or sys.modules[__name__])
        shown = names.setdefault("__warningregistry__", {})
        warnings.warn_explicit(warning, self.category, self.filename, self.line, self.module, shown)


@dataclass(frozen=True)
class Caller:
    """The process that hands out work, with its warning filters."""

    process: int = field(default_factory=os.getpid)
    filters: list[Any] = field(default_factory=lambda: list(warnings.filters))

    def call(self, function: Callable[[Any], Any], argument: Any) -> tuple[Any, list[SentWarning]]:
        """The function's value, and the warnings that are still to be issued in the caller."""
        sent: list[SentWarning] = []
        if os.getpid() == self.process:
            return function(argument), sent
        if os.getppid() == self.process:
            _end_with(self.process)

        def send(warning: Any, category: type[Warning], filename: str, line: int, *_: Any) -> None:
            frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
            names = next((f.f_globals for f in frames if f.f_code.co_filename == filename), {})
            module = names.get("__name__", filename.removesuffix(".py"))
            sent.append(SentWarning(category, warning.args, vars(warning), filename, line, module))

        with _FILTERS_IN_USE, warnings.catch_warnings():
            warnings.filters[:] = self.filters  # type: ignore[index]
            warnings.showwarning = send  # type: ignore[assignment]
            return function(argument), sent


@cache
def _end_with(parent: int) -> None:
    """Have this worker end when its parent does, which has no time to stop it if killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
