"""Builds a model from a case: see `tests/reference/README.md` and `tests/oracle/engine.py`."""

import flowmodel as fm


def build_model(case):
    components = {spec["name"]: build_component(spec) for spec in case["components"]}
    return fm.Model(*[components[a] >> components[b] for a, b in case["links"]])


def build_component(spec):
    arguments = dict(spec)
    kind, name = arguments.pop("kind"), arguments.pop("name")
    if "route" in arguments:
        arguments["route"] = build_route(arguments["route"])
    for key in arguments.keys() & {"start", "end"}:
        arguments[key] = tuple(arguments[key])
    if kind == "Arrivals":
        return fm.Arrivals(name, pop_pattern(arguments), **arguments)
    if kind == "Process":
        return fm.Process(name, build_time(arguments.pop("time")), **arguments)
    return getattr(fm, kind)(name, **arguments)


def pop_pattern(arguments):
    if "counts" in arguments:
        return fm.Counts(arguments.pop("counts"), block=arguments.pop("block"))
    if "at" in arguments:
        return fm.At(arguments.pop("at"))
    return fm.Every(
        arguments.pop("every"), first=arguments.pop("first", None), count=arguments.pop("count")
    )


def build_time(time):
    match time:
        case {"by_entity": times}:
            return lambda entity: times[entity.id % len(times)]
    return time


def build_route(route):
    match route:
        case {"shares": shares}:
            return fm.Shares(shares)
        case {"first_open": True}:
            return fm.FirstOpen()
        case {"shortest": also}:
            return fm.Shortest(also=also)
        case {"choose": names}:
            return fm.Choose(lambda entity: names[(entity.id + int(entity.now)) % len(names)])
    raise ValueError(f"Unknown route: {route}")


def rows(trace):
    """A trace as the plain tuples that the oracle and the reference reader give."""
    return [tuple(row) for row in trace]
