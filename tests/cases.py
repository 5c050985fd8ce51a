"""Builds a model from a case: plain data that the oracle reads too.

The format is that of `tests/reference/README.md`, in which a component's keys are its arguments,
with these additions.

| Key | Means |
|---|---|
| `"at": [times]` | `At(times)` |
| `"every": gap, "count": n, "first": time` | `Every(gap, count=n, first=time)` |
| `"kinds": kinds` | the attribute `kind` is `kinds[id % len(kinds)]` |
| `"pools": {name: size}`, beside `"components"` | the pools that `"needs"` names |
| `"pool_options"`, `"stocks"` | by name: the other arguments of a pool, and those of a `Stock` |
| `"any a b"`, `"same a"`, in `"needs"` | `AnyOf(a, b)`, `Same(a)` |
| `"failures"`, `"setup"` | the arguments of `Failures`, and of a `Setup` by `kind` |
| `"on_demand": n` | `OnDemand(count=n)` |
| `"gate": {"below": [name, n]}` | open while that component holds fewer than `n + id % 2` |

| A time, priority, order or size | Means |
|---|---|
| `{"by_entity": values}` | `values[id % len(values)]` |
| `{"by_kind": values}` | `By("kind", values)`, also as a route |
| `{"turning": values}` | `values[(id + int(now)) % len(values)]` |
| `{"matrix": {"ab": time, ...}}` | a setup's time from kind `a` to kind `b` |
| `{"pick": values}` | `Pick`, with equal shares |
| `{"shifts": [[start, level], ...], ...}` | `Shifts`, with its other arguments |

| A route | Means |
|---|---|
| `{"first_open": true}` | `FirstOpen()` |
| `{"shortest": also}` | `Shortest(also=also)` |
| `{"choose": names}` | the link `names[(id + int(now)) % len(names)]` |
| `{"again": [back, onward]}` | `back` after each of the first `id % 3` visits, and then `onward` |
"""

import flowmodel as fm

QUANTITIES = {"time", "patience", "timeout", "priority", "order", "servers"}
QUANTITIES |= {"size", "pieces", "after", "wrap_up", "gate", "uptime", "repair"}


def build_model(case):
    pools = {name: fm.Stock(name, **spec) for name, spec in case.get("stocks", {}).items()}
    for name, size in case.get("pools", {}).items():
        pools[name] = fm.Pool(name, quantity(size), **case.get("pool_options", {}).get(name, {}))
    components = {spec["name"]: build_component(spec, pools) for spec in case["components"]}
    return fm.Model(*[components[a] >> components[b] for a, b in case["links"]])


def build_arguments(spec, pools):
    arguments = {}
    for key, value in spec.items():
        arguments |= build_argument(key, value, spec, pools)
    return arguments


def build_component(spec, pools=None):
    arguments = build_arguments(spec, pools)
    kind, name = arguments.pop("kind"), arguments.pop("name")
    if kind == "Arrivals":
        return fm.Arrivals(name, pop_pattern(arguments), **arguments)
    return getattr(fm, kind)(name, **arguments)


def build_argument(key, value, spec, pools):
    match key:
        case "route":
            return routing(value, spec["name"])
        case "kinds":
            return {"attributes": {"kind": quantity({"by_entity": value})}}
        case "start" | "end" | "batch":
            value = tuple(value)
        case "needs" | "makes":
            value = {needed(name, pools): quantity(count) for name, count in value.items()}
        case "pool":
            value = pools[value]
        case "failures":
            value = fm.Failures(**build_arguments(value, pools))
        case "setup":
            value = fm.Setup("kind", **build_arguments(value, pools))
    return {key: quantity(value) if key in QUANTITIES else value}


def needed(key, pools):
    match key.split():
        case ["any", *names]:
            return fm.AnyOf(*(pools[name] for name in names))
        case ["same", name]:
            return fm.Same(pools[name])
    return pools[key]


def pop_pattern(arguments):
    if "counts" in arguments:
        return fm.Counts(arguments.pop("counts"), block=arguments.pop("block"))
    if "on_demand" in arguments:
        return fm.OnDemand(count=arguments.pop("on_demand"))
    if "at" in arguments:
        return fm.At(arguments.pop("at"))
    return fm.Every(
        arguments.pop("every"), first=arguments.pop("first", None), count=arguments.pop("count")
    )


def quantity(value):
    match value:
        case {"by_entity": values}:
            return lambda entity: values[entity.id % len(values)]
        case {"by_kind": values}:
            return fm.By("kind", values)
        case {"turning": values}:
            return lambda entity: values[(entity.id + int(entity.now)) % len(values)]
        case {"matrix": times}:
            return {tuple(pair): time for pair, time in times.items()}
        case {"below": [name, count]}:
            return lambda entity: entity.sim[name].count < count + entity.id % 2
        case {"pick": values}:
            return fm.Pick(dict.fromkeys(values, 1 / len(values)))
        case {"shifts": levels, **arguments}:
            return fm.Shifts(dict(levels), **arguments)
    return value


def routing(route, name):
    """The arguments that give a component this route."""
    match route:
        case {"shares": shares}:
            return {"route": fm.Shares(shares)}
        case {"first_open": True}:
            return {"route": fm.FirstOpen()}
        case {"shortest": also}:
            return {"route": fm.Shortest(also=also)}
        case {"by_kind": names}:
            return {"route": fm.By("kind", names)}
        case {"choose": names}:
            return {"route": fm.Choose(lambda e: names[(e.id + int(e.now)) % len(names)])}
        case {"again": [back, onward]}:
            visits = f"visits to {name}"

            def count_visit(entity):
                entity[visits] = entity.get(visits, 0) + 1

            choose = fm.Choose(lambda e: back if e[visits] <= e.id % 3 else onward)
            return {"route": choose, "on_enter": count_visit}
    raise ValueError(f"Unknown route: {route}")


def rows(trace):
    """A trace as the plain tuples that the oracle and the reference reader give."""
    return [tuple(row) for row in trace]


def trace_in_our_loop(model, until=None, **settings):
    try:
        return rows(model.run(until, trace=True, **settings).trace)
    except fm.DeadlockError as error:
        return rows(error.result.trace)


def trace_under_simpy(model, until, **settings):
    """The trace when SimPy's own `step` fires every event."""
    simulation = model.start(trace=True, **settings)
    while simulation.env.peek() < until:
        simulation.env.step()
    return rows(simulation.result().trace)
