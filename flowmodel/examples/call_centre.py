"""A day in a made-up call centre. Which roster is cheapest, and how does each half hour go?"""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import flowmodel as fm

DATA = Path(__file__).parent / "data"
CLOCK: dict[str, Any] = {"time_unit": "min", "start_time": "2026-03-02 08:00"}
ROSTER: dict[str, Any] = {"start": "from", "end": "to", "n": "agents", "breaks": {"lunch": 30}}
DEMAND: dict[str, Any] = {"period": "from", "holds": "rates", "per": "period", **CLOCK}

billing, technical = (
    fm.Pool(f"{t} agents", fm.read_roster(DATA / "agents.csv", where={"team": t}, **ROSTER), cost=c)
    for t, c in {"billing": 0.35, "technical": 0.5}.items()  # the cost of a minute
)
talk = fm.ByTime({"08:00": fm.Gamma(6, 4), "12:00": fm.Gamma(7, 5), "17:00": fm.Gamma(9, 6)})
# A technical agent takes a billing call once it has waited for half a minute.
skills = {"billing": fm.AnyOf(billing, fm.After(0.5, technical)), "technical": technical}
lines = [
    fm.Arrivals(f"{kind} calls", fm.read_schedule(DATA / "calls.csv", values=kind, **DEMAND))
    >> fm.Queue(f"{kind} line", patience=fm.Exponential(4))
    >> fm.Process(kind, talk, needs={agents: 1})
    for kind, agents in skills.items()
]
model = fm.Model(lines >> fm.Exit("answered"), **CLOCK)
shifts = [
    fm.Shift(f"{start}:00", f"{start + 8}:00", breaks={f"{lunch}:00": 30})
    for start, lunch in [(8, 12), (8, 13), (9, 14), (12, 15), (12, 16)]
]


def main(folder: Path) -> None:
    best = model.find_roster("billing agents", shifts, period=30, within=1, share=0.8, n=20, seed=1)
    plans = {"today": model, "new roster": model.replace("billing agents", size=best)}
    days = fm.compare(plans, 20, period=30, seed=2)
    print(best, days, sep="\n\n")
    folder.mkdir(parents=True, exist_ok=True)
    best.plot()
    plt.savefig(folder / "call_centre_roster.png")
    goal = {"minimize": "cost", "at_least": {"service_level": 0.8}}
    days.report(folder / "call_centre_report.html", title="The roster", goal=goal, within=1)
    days.animate(folder / "call_centre.html")
    print(f"\nThe plot, call_centre_report.html and call_centre.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
