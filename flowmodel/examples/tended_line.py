"""A made-up line of four tended machines. How many operators, and how often to maintain it?"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

operators = fm.Pool("operators", 1, cost=0.5, icon="worker")  # Costs are for each minute.
fitter = fm.Pool("fitter", 1, cost=0.6, icon="worker")
jam = fm.Failures(fm.Exponential(500), 5, "busy", name="jam", job="scrap", needs={operators: 1})
life = fm.Weibull(shape=3, scale=1500)  # The older, the more likely to fail.
wear = fm.Failures(life, fm.LogNormal(150, 50), "busy", name="wear", needs={fitter: 1})
service = fm.Maintenance(every=2400, time=25, by="busy", needs={fitter: 1}, renews=True)
MINUTES = {"lathe": 9, "mill": 10, "drill": 8, "grinder": 9}


def machine(name: str) -> fm.Process:
    return fm.Process(
        name,
        MINUTES[name],
        load=fm.Uniform(1.5, 2.5),
        unload=1,
        operator={operators: 1},
        failures=[jam, wear],
        maintenance=service,
    )


line = fm.Arrivals("blanks", fm.OnDemand(), icon="part") >> machine("lathe")
for name in ("mill", "drill", "grinder"):
    line = line >> fm.Queue(f"{name} rack", capacity=4) >> machine(name)
model = fm.Model(line >> fm.Exit("finished"), time_unit="min")
profit = {"profit": lambda run: 100 * run.system.left - run.system.cost}  # 100 for each part


def main(folder: Path) -> None:
    every = tuple(f"{name}.maintenance.every" for name in MINUTES)  # All take the same value.
    grid = {"operators.size": [1, 2, 3], every: [250, 750, 2400]}
    plans = model.sweep(grid, 8, until=5200, warmup=400, seed=1, measures=profit)
    goal = {"maximize": "profit"}
    best = plans[plans.best(goal)]
    print("Profit", plans.table("profit")["mean"].unstack().round(), sep="\n")
    print("\nThe best plan:", best, best.downtime()["mean"].unstack().round(1), sep="\n\n")
    folder.mkdir(parents=True, exist_ok=True)
    plans.plot("profit")
    plt.savefig(folder / "tended_line_profit.png")
    best.plot_utilization()
    plt.savefig(folder / "tended_line_hours.png")
    plans.report(folder / "tended_line_report.html", title="The line", goal=goal)
    best.rerun(0).animate(folder / "tended_line.html", end=880)
    print(f"\nThe plots, tended_line_report.html and tended_line.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
