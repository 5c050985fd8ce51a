"""How many vehicles does a job shop need, when its two halls are joined by one narrow aisle?"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

# Metres and minutes.
NODES = {"dock": (0, 0), "saw": (0, 40), "west": (25, 20), "east": (65, 20)}
NODES |= {"lathe": (90, 45), "mill": (100, 20), "drill": (90, -5)}
ways = [fm.Way("west", "east", capacity=1, speed=40, name="aisle")]
ways += [fm.Way("west", node) for node in ("dock", "saw")]
ways += [fm.Way("east", node) for node in ("lathe", "mill", "drill")]
ways += [fm.Way("dock", "saw"), fm.Way("lathe", "mill"), fm.Way("mill", "drill")]

MINUTES = {"saw": 4, "lathe": 6, "mill": 7, "drill": 4}
JOBS = {"shaft": ["saw", "lathe", "drill"], "plate": ["mill", "drill"], "gear": ["saw", "mill"]}
stops = {job: [f"{machine} queue" for machine in machines] for job, machines in JOBS.items()}
mix = fm.Pick({"shaft": 0.4, "plate": 0.3, "gear": 0.3})
attributes = {"type": mix, "stops": fm.By("type", stops)}

vehicles = fm.Pool("vehicles", 3, speed=60, acceleration=600, home="dock", icon="forklift")
next_stop = fm.Itinerary("stops", then="shipped")
haul = fm.Move("haul", needs={vehicles: 1}, load=0.75, unload=0.75, route=next_stop)
jobs = fm.Arrivals("jobs", fm.Every(fm.Exponential(6)), attributes=attributes, icon="box")
cells = [
    haul
    >> fm.Queue(f"{machine} queue")
    >> fm.Process(machine, fm.Erlang(mean=minutes, k=4), at=machine, icon="machine")
    >> fm.Queue(f"{machine} rack")
    >> haul
    for machine, minutes in MINUTES.items()
]
model = fm.Model(
    jobs >> fm.Queue("goods in", at="dock") >> haul >> fm.Exit("shipped", at="dock"),
    *cells,
    floor=fm.Floor(NODES, ways),
    time_unit="min",
)


def main(folder: Path) -> None:
    sizes = range(2, 8)
    fleets = model.sweep({"vehicles.size": sizes}, 10, until=5000, warmup=500, seed=1)
    print(fleets)
    residences = [runs.means["system"].mean_residence for runs in fleets.scenarios.values()]
    enough = next(n for n, t in zip(sizes, residences, strict=True) if t < 1.05 * min(residences))
    print(f"\n{enough} vehicles are enough: more would shorten a job's stay by less than 5%.\n")

    result = model.replace("vehicles", size=enough).run(5000, warmup=500, seed=1)
    print(result, result.members("vehicles").round(2), sep="\n\n")
    folder.mkdir(parents=True, exist_ok=True)
    fleets.plot()
    plt.savefig(folder / "vehicle_fleet_sizes.png")
    result.plot_traffic()
    plt.savefig(folder / "vehicle_fleet_traffic.png")
    result.animate(folder / "vehicle_fleet.html", start=500, end=620)
    print(f"\nThe plots and vehicle_fleet.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
