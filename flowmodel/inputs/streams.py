"""Named random streams, and the reporting of what goes wrong in a user's function."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.entity import Entity, HasNow
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.timescale import Timescale

Floats = NDArray[np.float64]

_FIRST_BLOCK, _LARGEST_BLOCK = 128, 4096
_NO_UNIT = Timescale()


class Streams:
    """The random numbers of one run."""

    def __init__(
        self,
        seed: int,
        draws: Mapping[str, Sequence[float]],
        clock: HasNow,
        timescale: Timescale = _NO_UNIT,
        origin: float = 0,
    ) -> None:
        self.seed = int(seed)
        #: Schedules count from the ``origin``, which is the clock's time as the run starts.
        self.clock, self.origin = clock, origin
        self.timescale = timescale
        #: Whether the run has had any use for a random number.
        self.random = False
        self.supplied = {name: iter(numbers) for name, numbers in draws.items()}
        self._names: list[str] = []
        self._prefixes: list[str] = []

    def open(self, name: str, where: str) -> Stream:
        self._names.append(name)
        return Stream(self, name, where, self.supplied.get(name))

    def allow_any(self, prefix: str) -> None:
        """Expect streams that a user's own component opens only once it runs."""
        self._prefixes.append(prefix)

    def check_all_known(self) -> None:
        for name in self.supplied:
            if name not in self._names and not str(name).startswith(tuple(self._prefixes)):
                raise ModelError(
                    f'draws: the model has no stream "{name}". It has {listed(self._names, 30)}.'
                )


def checked_draws(draws: object) -> dict[str, tuple[float, ...]]:
    if draws is None:
        return {}
    if not isinstance(draws, Mapping):
        raise values.refusal("draws", 'a dict such as {"desk.route": [0.3, 0.9]}', draws)
    checked = {}
    for name, numbers in draws.items():
        if not hasattr(numbers, "__iter__"):
            raise values.refusal(f'draws: "{name}"', "a list of numbers", numbers)
        checked[name] = values.items(f'draws: "{name}"', numbers)
        for number in checked[name]:
            if not (values.is_number(number) and 0 <= number <= 1):
                raise values.refusal(f'draws: each of "{name}"', "a number from 0 to 1", number)
    return checked


def _generator(seed: int, name: str) -> np.random.Generator:
    """That of ``SeedSequence(seed, spawn_key=the eight words of the name's SHA-256)``.

    NumPy joins the two into one array of words, with at least four for the seed. It is
    quicker to hand it that array.
    """
    seed_bytes = seed.to_bytes(4 * max(4, (seed.bit_length() + 31) // 32), "little")
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).digest()
    return np.random.Generator(np.random.PCG64(np.frombuffer(seed_bytes + digest, "<u4")))


class Stream:
    """One argument of one component in a run: its random numbers and its place in messages.

    A stream costs next to nothing until its first number is drawn.
    """

    def __init__(
        self, streams: Streams, name: str, where: str, supplied: Iterator[float] | None
    ) -> None:
        self.name = name
        self.where = where
        self.clock, self.origin = streams.clock, streams.origin
        self.timescale = streams.timescale
        self._streams = streams
        self._supplied = supplied
        self._generator: np.random.Generator | None = None

    def branch(self, key: object) -> Stream:
        """A stream of its own for one case. Supplied draws stay in one line for all cases."""
        return Stream(self._streams, f"{self.name}[{key}]", self.where, self._supplied)

    @property
    def generator(self) -> np.random.Generator:
        if self._supplied is not None:
            raise ModelError(
                f'{self.where} uses a NumPy generator, so draws= cannot supply "{self.name}". '
                "Use a built-in distribution or InOrder there."
            )
        if self._generator is None:
            self._streams.random = True
            self._generator = _generator(self._streams.seed, self.name)
        return self._generator

    def uniforms(self, count: int) -> Floats:
        if self._supplied is None:
            return self.generator.random(count)
        self._streams.random = True
        try:
            return np.array([next(self._supplied) for _ in range(count)], dtype=float)
        except StopIteration:
            raise ModelError(
                f'{self.where}: the draws for "{self.name}" ran out at time {self.clock.now:g}. '
                "Supply more, or end the run sooner."
            ) from None

    def transformed(self, transform: Callable[[Floats], Any] = np.asarray) -> Iterator[Any]:
        """Endless values, one per uniform number. They are made in blocks, for speed."""

        def blocks() -> Iterator[memoryview]:
            size = _FIRST_BLOCK
            while True:
                yield transform(self.uniforms(size if self._supplied is None else 1)).data
                size = min(size * 2, _LARGEST_BLOCK)

        return chain.from_iterable(blocks())

    def context(self, entity: Entity) -> str:
        # Entity 0 stands in where there is none, as for a first gap or a breakdown.
        whom = f" for entity {entity.id}" if entity.id else ""
        return f"{self.where}{whom} at time {self.clock.now:g}"

    def call(self, function: Callable[..., Any], entity: Entity, *more: Any) -> Any:
        """Call a user's function, and say where and when if it raises."""
        try:
            return function(entity, *more)
        except Exception as error:
            raise ModelError(
                f"{self.context(entity)}: {brief(function)} raised {type(error).__name__}: {error}"
            ) from error
