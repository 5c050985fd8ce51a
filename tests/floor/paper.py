"""Small floors for tests that are worked out on paper."""

from itertools import accumulate
from string import ascii_lowercase

import flowmodel as fm


def line(*lengths, **arguments):
    """Nodes a, b, c and so on in a row. An argument of the ways is one value, or one for each."""
    nodes = {ascii_lowercase[n]: (x, 0) for n, x in enumerate(accumulate([0, *lengths]))}
    ways = [
        fm.Way(
            *ascii_lowercase[n : n + 2],
            **{k: v[n] if isinstance(v, list) else v for k, v in arguments.items()},
        )
        for n in range(len(lengths))
    ]
    return fm.Floor(nodes, ways)


def walker(start="a", end="b", times=(0,), **move):
    name = f"{start} to {end}"
    move = move if "needs" in move else {"speed": 1} | move
    return (
        fm.Arrivals(f"{name}: in", fm.At(times), at=start)
        >> fm.Move(name, **move)
        >> fm.Exit(f"{name}: out", at=end)
    )


def job(node, times, time, pool, name=None, **process):
    """Work that a member of the pool has to come to."""
    name = name or f"job at {node}"
    return (
        fm.Arrivals(f"{name}: in", fm.At(times))
        >> fm.Process(name, time, needs={pool: 1}, at=node, **process)
        >> fm.Exit(f"{name}: out")
    )


def leaving(model):
    """When each entity left, in order of creation. A trace must make no difference."""
    plain, traced = (list(model.run(seed=1, trace=t).entities()["left"]) for t in (False, True))
    assert plain == traced
    return plain
