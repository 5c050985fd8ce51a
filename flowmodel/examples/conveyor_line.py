"""A shift on a made-up packing line, where belts carry on for a while when a machine fails."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

jams = fm.Failures(fm.Exponential(mean=40), repair=fm.Triangular(1, 2, 6), by="busy", name="jam")
faults = fm.Failures(fm.Weibull(shape=1.5, scale=90), repair=fm.LogNormal(9, 4), name="fault")

# Lengths are in metres. A carton that finds the first belt full is set aside, as lost.
model = fm.Model(
    fm.Arrivals("cartons", fm.Every(0.5), when_full="lose", icon="box")
    >> fm.Conveyor("infeed", length=6, speed=10, spacing=0.5)
    >> fm.Process("filler", time=fm.Uniform(0.3, 0.4), failures=jams, icon="machine")
    >> fm.Conveyor("buffer", length=4, speed=10, spacing=0.5)
    >> fm.Process("sealer", time=0.36, failures=faults, icon="machine")
    >> fm.Conveyor("outfeed", length=5, speed=10, spacing=0.5, accumulating=False)
    >> fm.Exit("shipped"),
    time_unit="min",
)


def main(folder: Path) -> None:
    result = model.run(until=480, seed=1, trace=True)
    print(result, result.downtime().round(1), sep="\n\n")
    folder.mkdir(parents=True, exist_ok=True)
    result.plot_throughput(period=30)
    plt.savefig(folder / "conveyor_line_throughput.png")
    result.plot_residence()
    plt.savefig(folder / "conveyor_line_residence.png")
    ax = result.plot_occupancy("infeed")
    result.plot_occupancy("buffer", ax=ax)
    plt.savefig(folder / "conveyor_line_belts.png")
    result.plot_utilization()
    plt.savefig(folder / "conveyor_line_utilization.png")
    result.animate(folder / "conveyor_line.html")
    print(f"\nThe plots and conveyor_line.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
