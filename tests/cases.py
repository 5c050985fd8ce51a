"""Builds a model from a case: plain data that the oracle reads too.

The format is that of `tests/reference/README.md`, in which a component's keys are its arguments,
with these additions.

| Key | Means |
|---|---|
| `"at": [times]` | `At(times)` |
| `"every": gap, "count": n, "first": time` | `Every(gap, count=n, first=time)` |
| `"time": {"by_entity": values}` | `values[id % len(values)]` |

| A route | Means |
|---|---|
| `{"first_open": true}` | `FirstOpen()` |
| `{"shortest": also}` | `Shortest(also=also)` |
| `{"choose": names}` | the link `names[(id + int(now)) % len(names)]` |
"""

import flowmodel as fm


def build_model(case):
    components = {spec["name"]: build_component(spec) for spec in case["components"]}
    return fm.Model(*[components[a] >> components[b] for a, b in case["links"]])


def build_component(spec):
    arguments = {key: argument(key, value) for key, value in spec.items()}
    kind, name = arguments.pop("kind"), arguments.pop("name")
    if kind == "Arrivals":
        return fm.Arrivals(name, pop_pattern(arguments), **arguments)
    return getattr(fm, kind)(name, **arguments)


def argument(key, value):
    match key, value:
        case "route", _:
            return route(value)
        case "start" | "end", _:
            return tuple(value)
        case "time", {"by_entity": values}:
            return lambda entity: values[entity.id % len(values)]
    return value


def pop_pattern(arguments):
    if "counts" in arguments:
        return fm.Counts(arguments.pop("counts"), block=arguments.pop("block"))
    if "at" in arguments:
        return fm.At(arguments.pop("at"))
    return fm.Every(
        arguments.pop("every"), first=arguments.pop("first", None), count=arguments.pop("count")
    )


def route(spec):
    match spec:
        case {"shares": shares}:
            return fm.Shares(shares)
        case {"first_open": True}:
            return fm.FirstOpen()
        case {"shortest": also}:
            return fm.Shortest(also=also)
        case {"choose": names}:
            return fm.Choose(lambda e: names[(e.id + int(e.now)) % len(names)])
    raise ValueError(f"Unknown route: {spec}")


def rows(trace):
    """A trace as the plain tuples that the oracle and the reference reader give."""
    return [tuple(row) for row in trace]


def trace_under_simpy(model, until, **settings):
    """The trace when SimPy's own `step` fires every event."""
    simulation = model.start(trace=True, **settings)
    while simulation.env.peek() < until:
        simulation.env.step()
    return rows(simulation.result().trace)
