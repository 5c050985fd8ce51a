"""How far do nurses walk between the bays of a ward, and should they go back to their desk?"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

# Metres and minutes. A corridor runs east from the desk, with two bays at each of three doors.
BAYS = {f"bay {n + 1}": (12 + 12 * (n // 2), 6 - 12 * (n % 2)) for n in range(6)}
DOORS = {f"door {n + 1}": (12 + 12 * n, 0) for n in range(3)}
ways = [fm.Way("desk", "door 1"), fm.Way("door 1", "door 2"), fm.Way("door 2", "door 3")]
ways += [fm.Way(f"door {n // 2 + 1}", bay) for n, bay in enumerate(BAYS)]
ward = fm.Floor({"desk": (0, 0), **DOORS, **BAYS}, ways)

pace = fm.Triangular(50, 65, 80)
nurses = fm.Pool("nurses", 3, speed=pace, home="desk", preempt="resume", icon="nurse")
urgency = {"need": fm.Pick({"urgent": 0.1, "routine": 0.9})}
rank = fm.By("need", {"urgent": 0, "routine": 1})
answered = fm.Exit("answered", at="desk")
model = fm.Model(
    *(
        fm.Arrivals(f"bell {n}", fm.Every(fm.Exponential(15)), attributes=urgency, icon="person")
        >> fm.Queue(f"calls {n}")
        >> fm.Process(f"care {n}", fm.LogNormal(4, 3), needs={nurses: 1}, priority=rank, at=bay)
        >> answered
        for n, bay in enumerate(BAYS, 1)
    ),
    floor=ward,
    time_unit="min",
)
SHIFT = 480


def main(folder: Path) -> None:
    result = model.run(SHIFT, seed=1)
    print(result, result.members("nurses").round(2), sep="\n\n")

    policies = {"stay": model, "back to the desk": model.replace("nurses", go_home=True)}
    comparison = fm.compare(policies, 30, until=SHIFT, seed=1)
    for policy, runs in comparison.scenarios.items():
        walked, wait = runs.interval("nurses", "distance"), runs.interval("system", "mean_wait")
        print(f"\n{policy}:\n  metres walked in a shift: {walked}\n  minutes a call waits: {wait}")

    folder.mkdir(parents=True, exist_ok=True)
    result.plot_traffic()
    plt.savefig(folder / "ward_nurses_traffic.png")
    result.animate(folder / "ward_nurses.html", end=120)
    print(f"\nThe plot and ward_nurses.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
