"""A week in a made-up bicycle works, which starts a frame only when one of 20 cards is free."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

cards = fm.Pool("cards", 20, icon="document")
technician = fm.Pool("technician", 1, icon="worker")
saddles = fm.Stock("saddles", 40, reorder_at=25, quantity=50, lead_time=fm.Uniform(90, 210))
wear = fm.Failures(fm.Exponential(mean=240), fm.LogNormal(20, 10), "busy", needs={technician: 1})
# Going to a lighter colour takes longer.
cleaning = fm.Setup("colour", {("orange", "blue"): 3, ("blue", "orange"): 12})


def needs_cleaning(frame: fm.Entity) -> bool:
    last = frame.sim["paint"].last
    return last is not None and last["colour"] != frame["colour"]


colours = {"colour": fm.Pick({"orange": 0.4, "blue": 0.6})}
frames = (
    fm.Arrivals("orders", fm.OnDemand(), attributes=colours, icon="part")
    >> fm.Seize("release", needs={cards: 1})
    >> fm.Queue("tubes")
    >> fm.Process("weld", fm.Triangular(4, 5, 7), failures=wear)
    >> fm.Queue("paint rack", order=needs_cleaning, reorder=True)
    >> fm.Process("paint", fm.Uniform(3, 4), setup=cleaning)
    >> fm.Queue("oven rack")
    >> fm.Process("oven", 30, batch=(3, 8), icon="oven")
    >> fm.Queue("frames")
)
wheels = (
    fm.Arrivals("rims", fm.OnDemand())
    >> fm.Process("lace", fm.Uniform(2, 3), failures=wear)
    >> fm.Queue("wheels", capacity=12)
)
model = fm.Model(
    [frames, wheels]
    >> fm.Assemble("build", fm.Gamma(5, 1), parts={"frames": 1, "wheels": 2}, needs={saddles: 1})
    >> fm.Process("test", 2, route=fm.Shares({"shipped": 0.96, "scrap": 0.04}))
    >> [fm.Exit("shipped"), fm.Exit("scrap", lost=True)],  # Either gives the card back.
    time_unit="min",
)


def main(folder: Path) -> None:
    result = model.run(until=5 * 480, seed=1)
    print(result)
    folder.mkdir(parents=True, exist_ok=True)
    result.plot_throughput(period=120)
    plt.savefig(folder / "assembly_line_throughput.png")
    result.plot_residence(by="colour")
    plt.savefig(folder / "assembly_line_residence.png")
    result.plot_utilization()
    plt.savefig(folder / "assembly_line_utilization.png")
    result.animate(folder / "assembly_line.html", end=480)  # the first shift
    print(f"\nThe plots and assembly_line.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
