"""A week in a made-up emergency department, where a patient keeps a bed while staff come and go."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

beds, nurses = fm.Pool("beds", 12, icon="bed"), fm.Pool("nurses", 3, icon="nurse")
doctors = fm.Pool("doctors", fm.Shifts({"08:00": 4, "22:00": 2}), preempt="resume", icon="doctor")
# The lowest goes first, and takes a doctor from a patient with a higher one.
urgency = fm.By("level", {"critical": 0, "urgent": 1, "minor": 2})

patients = fm.Arrivals(
    "patients",
    fm.Rates([2, 5, 6, 4], block=360, per=60, repeat=True),
    attributes={"level": fm.Pick({"critical": 0.1, "urgent": 0.4, "minor": 0.5})},
    icon="person",
)
patience = fm.By("level", {"minor": fm.Uniform(60, 180)}, default=float("inf"))
exam_time = fm.By("level", {"critical": fm.LogNormal(40, 15)}, default=fm.LogNormal(18, 8))
tests = [
    fm.Queue("samples") >> fm.Process("lab", fm.Triangular(20, 30, 50), servers=4),
    fm.Queue("requests", order=urgency) >> fm.Process("imaging", fm.LogNormal(15, 5), servers=2),
]
model = fm.Model(
    patients
    >> fm.Queue("waiting room", order=urgency, patience=patience)
    >> fm.Seize("admission", needs={beds: 1})
    >> fm.Queue("doctor queue")
    >> fm.Process("exam", exam_time, needs={doctors: 1}, priority=urgency)
    >> fm.Split("tests")
    >> tests
    >> fm.Join("results")
    >> fm.Queue("review queue", overtaking=True)
    >> fm.Process("review", fm.Uniform(4, 10), needs={fm.Same(doctors): 1}, priority=urgency)
    >> fm.Queue("nurse queue")
    >> fm.Process("treatment", fm.Gamma(20, 10), needs={nurses: 1})
    >> fm.Release("discharge", beds, after=10)  # The bed is cleaned first.
    >> fm.Exit("home"),
    time_unit="min",
    start_time="2026-03-02 00:00",
)


def main(folder: Path) -> None:
    result = model.run(until="2026-03-09", seed=1)
    print(result)
    folder.mkdir(parents=True, exist_ok=True)
    result.plot_throughput(period=360)
    plt.savefig(folder / "emergency_department_throughput.png")
    result.plot_residence(by="level")
    plt.savefig(folder / "emergency_department_residence.png")
    result.plot_utilization()
    plt.savefig(folder / "emergency_department_utilization.png")
    result.animate(folder / "emergency_department.html", end="2026-03-03")
    print(f"\nThe plots and emergency_department.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
