"""A made-up job shop, from its routings, orders and work in progress. Which rule ships on time?"""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import flowmodel as fm

DATA = Path(__file__).parent / "data"
CLOCK: dict[str, Any] = {"time_unit": "h", "start_time": "2026-03-02 08:00"}  # a Monday
COLUMNS: dict[str, Any] = {"attribute": "part", "step": "step", "station": "station"}

routing = fm.read_routing(DATA / "routings.csv", time="hours", unit="h", **COLUMNS, **CLOCK)
orders = fm.read_arrivals(DATA / "orders.csv", time="released", **CLOCK)
today = fm.read_census(DATA / "work_in_progress.csv", component="place", since="since", **CLOCK)
days = fm.Roster([fm.Shift("08:00", "16:00", days="Mon-Fri")], in_progress="pause")
faults = fm.Failures(fm.Exponential(30), fm.LogNormal(2, 1), by="busy", name="fault")
machine = {"servers": days, "failures": faults, "icon": "machine"}


def shop(rule: str) -> fm.Model:
    stations = fm.Shop(routing, order=rule, stations=dict.fromkeys(routing.stations, machine))
    flow = fm.Arrivals("orders", orders, icon="part") >> stations >> fm.Exit("shipped")
    return fm.Model(flow, initial=today, due="due", **CLOCK)


def main(folder: Path) -> None:
    rules = ["fifo", "spt", "edd", "slack", "critical ratio"]
    plans = fm.compare({rule: shop(rule) for rule in rules}, 30, seed=1)
    best = plans.best("on_time")
    print(plans.table("system", "on_time")[["mean", "low", "high"]].round(3))
    print(f'\n"{best}" ships the most on time.')
    folder.mkdir(parents=True, exist_ok=True)
    run = plans[best].rerun(0)
    run.plot_gantt(by="part", end="Mon 16:00")
    plt.savefig(folder / "job_shop_gantt.png")
    plans.report(folder / "job_shop_report.html", title="Dispatching rules", goal="on_time")
    run.animate(folder / "job_shop.html", end="Fri 16:00")
    print(f"\nThe plot, job_shop_report.html and job_shop.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
