"""A made-up ward, from this morning's census. How often is it full, and what do 4 more beds do?"""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import flowmodel as fm

DATA = Path(__file__).parent / "data"
CLOCK: dict[str, Any] = {"time_unit": "h", "start_time": "2026-03-02 08:00"}  # a Monday

ward, elsewhere = fm.Pool("ward", 28, icon="bed"), fm.Pool("other wards", 12, icon="bed")
per_day = fm.Rates([7.5, 6, 2.5], block=8, per=24, repeat=True)  # from 08:00, 16:00 and midnight
discharges = fm.Slots({"Mon-Fri 11:00": 5, "Mon-Fri 16:00": 4, "Sat-Sun 11:00": 2})
in_bed = {"treatment": {ward: 1}, "fit to leave": {ward: 1}}
census = fm.read_census(
    DATA / "ward_census.csv", component="place", since="since", holding=in_bed, **CLOCK
)
model = fm.Model(
    fm.Arrivals("admissions", per_day, icon="person")
    >> fm.Queue("emergency")  # Patients board here until they have a bed.
    >> fm.Seize("bed", needs={fm.AnyOf(ward, fm.After(8, elsewhere)): 1})
    >> fm.Process("treatment", fm.LogNormal(mean=110, sd=80), servers=None)
    >> fm.Queue("fit to leave", gate=discharges)
    >> fm.Exit("home"),
    initial=census,
    **CLOCK,
)
measures = {
    "share of time full": lambda run: run.occupancy("ward").iloc[-1],
    "hours in emergency": lambda run: run["emergency"].mean_wait,
    "sent to other wards": lambda run: run["other wards"].entered,
}


def main(folder: Path) -> None:
    plans = {"28 beds": model, "32 beds": model.replace("ward", size=32)}
    month = fm.compare(plans, 40, until="2026-03-30 08:00", seed=1, measures=measures)
    print(month)
    folder.mkdir(parents=True, exist_ok=True)
    month.plot_occupancy("ward", period=12)
    plt.savefig(folder / "ward_beds_occupancy.png")
    month.report(folder / "ward_beds_report.html", title="More beds", goal="share of time full")
    month.animate(folder / "ward_beds.html", end=7 * 24)
    print(f"\nThe plot, ward_beds_report.html and ward_beds.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
