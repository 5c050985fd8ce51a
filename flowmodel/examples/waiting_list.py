"""A made-up list of 2,000 patients. When are 92% of those still waiting under 18 weeks?"""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import flowmodel as fm

DATA = Path(__file__).parent / "data"
CLOCK: dict[str, Any] = {"time_unit": "week", "start_time": "2026-03-02"}  # a Monday


def turn(patient: fm.Entity) -> tuple[bool, float]:
    """The urgent first, and then by date of referral, which a no-show keeps."""
    return patient["priority"] != "urgent", patient.created


priority = {"priority": fm.Pick({"urgent": 0.2, "routine": 0.8})}
clinics = fm.Queue("clinic list", order=turn, gate=fm.Slots({"Tue 09:00": 50, "Thu 09:00": 45}))
theatre = fm.Queue("theatre list", order=turn, gate=fm.Slots({"Wed 08:00": 18, "Fri 08:00": 18}))
outcome = fm.Shares({"clinic list": 0.08, "theatre list": 0.32, "discharged": 0.6})  # 8% no-shows
model = fm.Model(
    fm.Arrivals("referrals", fm.Every(fm.Exponential(1 / 65)), attributes=priority)
    >> clinics
    >> fm.Process("clinic", 0, servers=None, route=outcome)
    >> [clinics, theatre >> fm.Exit("treated"), fm.Exit("discharged")],
    initial=fm.read_census(DATA / "waiting_list.csv", component="list", since="referred", **CLOCK),
    **CLOCK,
)


def main(folder: Path) -> None:
    runs = model.replicate(10, until=56, period=1, seed=1)
    share = runs.census(every=1, within=18).query("figure == 'share_within'").set_index("time")
    met = share[share["mean"] >= 0.92].index.min()
    answer = f"On average, 92% of those still waiting are under 18 weeks after {met:g} weeks."
    print(runs, answer, sep="\n\n")
    folder.mkdir(parents=True, exist_ok=True)
    runs.plot_census(within=18, target=0.92)
    plt.savefig(folder / "waiting_list_share.png")
    notes = {"When is the target met?": answer}
    runs.report(folder / "waiting_list_report.html", title="Waiting list", within=18, notes=notes)
    print(f"\nThe plot and waiting_list_report.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
