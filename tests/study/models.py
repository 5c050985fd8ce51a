"""Small models for the tests of experiments."""

import flowmodel as fm


def clinic(servers=2, until=None, **options):
    kinds = {"kind": fm.Pick({"usual": 0.97, "rare": 0.03})}
    return fm.Model(
        fm.Arrivals("patients", fm.Every(fm.Exponential(mean=6)), until=until, attributes=kinds)
        >> fm.Queue("waiting room")
        >> fm.Process("nurse", time=fm.Triangular(5, 8, 15), servers=servers)
        >> fm.Exit("home"),
        **{"time_unit": "min", **options},
    )


def desk(pattern, time, servers=1, **options):
    return fm.Model(
        fm.Arrivals("door", pattern)
        >> fm.Queue("line")
        >> fm.Process("desk", time, servers=servers)
        >> fm.Exit("out"),
        **options,
    )


def runs_alone(model, replications):
    """Each replication as a whole run, from nothing but its seed."""
    until, warmup = replications.until, replications.warmup
    return [model.run(until, warmup=warmup, seed=seed) for seed in replications.seeds]
