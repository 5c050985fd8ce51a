"""A day in a made-up call centre. Which roster is cheapest, and how does each half hour go?"""

import sys
from pathlib import Path
from typing import Any

import flowmodel as fm

DATA = Path(__file__).parent / "data"
CLOCK: dict[str, Any] = {"time_unit": "min", "start_time": "2026-03-02 08:00"}
COLUMNS: dict[str, Any] = {"start": "from", "end": "to", "n": "agents", "breaks": {"lunch": 30}}


def team(skill: str, cost: float) -> fm.Pool:
    roster = fm.read_roster(DATA / "agents.csv", where={"team": skill}, **COLUMNS)
    return fm.Pool(f"{skill} agents", roster, cost=cost, icon="person")


def calls(skill: str) -> Any:
    rates = fm.read_schedule(DATA / "calls.csv", period="from", values=skill, holds="rates", per="period", **CLOCK)
    return fm.Arrivals(f"{skill} calls", rates) >> fm.Queue(f"{skill} line", patience=fm.Exponential(4))


billing, technical = team("billing", cost=0.35), team("technical", cost=0.5)
talk = fm.ByTime({"08:00": fm.LogNormal(4, 3), "12:00": fm.LogNormal(5, 3), "17:00": fm.LogNormal(6, 4)})
overflow = fm.AnyOf(billing, fm.After(0.5, technical))
model = fm.Model(
    [
        calls("billing") >> fm.Process("billing", talk, needs={overflow: 1}),
        calls("technical") >> fm.Process("technical", talk * 1.5, needs={technical: 1}),
    ]
    >> fm.Exit("answered"),
    **CLOCK,
)
shifts = [fm.Shift(f"{h}:00", f"{h + 8}:00", breaks={f"{h + lunch}:00": 30}) for h in (8, 10, 12) for lunch in (3, 5)]


def main(folder: Path) -> None:
    best = model.find_roster("billing agents", shifts, period=30, within=1, share=0.8, n=30, seed=1)
    print(best, best.table().round(2), sep="\n\n")
    plans = {"today": model, "cheapest": model.replace("billing agents", size=best)}
    days = fm.compare(plans, 30, period=30, seed=2)
    print(days)
    folder.mkdir(parents=True, exist_ok=True)
    staff, _ = best.plot()
    staff.figure.savefig(folder / "call_centre_roster.png")
    goal = {"minimize": "cost", "at_least": {"service_level": 0.8}}
    days.report(folder / "call_centre_report.html", goal=goal, within=1, notes=[staff])
    days.animate(folder / "call_centre.html")
    print(f"\nThe plot and call_centre_report.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
