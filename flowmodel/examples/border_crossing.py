"""A day at a made-up border post: two kinds of traveller, shifts and secondary inspection."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

per_hour = [40, 90, 140, 120, 80, 70, 70, 80, 110, 140, 100, 40]
travellers = fm.Arrivals(
    "travellers",
    fm.Rates(per_hour, per=60, block=60),
    attributes={"kind": fm.Pick({"citizen": 0.75, "visitor": 0.25})},
    icon="car",
)
checking = {"citizen": fm.LogNormal(mean=1, sd=0.4), "visitor": fm.LogNormal(mean=3, sd=1.5)}
referral = {
    "citizen": fm.Shares({"admitted": 0.98, "secondary line": 0.02}),
    "visitor": fm.Shares({"admitted": 0.85, "secondary line": 0.15}),
}
booths = fm.Process(
    "booths",
    time=fm.By("kind", checking),
    servers=fm.Shifts({"08:00": 4, "10:00": 2, "14:30": 4, "17:00": 2}),
    route=fm.By("kind", referral),
    icon="desk",
)
verdict = fm.Shares({"admitted": 0.9, "refused": 0.1})
inspection = fm.Process("inspection", fm.Triangular(6, 12, 30), servers=2, route=verdict)
admitted = fm.Exit("admitted")

model = fm.Model(
    travellers >> fm.Queue("line") >> booths >> admitted,
    booths >> fm.Queue("secondary line") >> inspection >> [admitted, fm.Exit("refused")],
    time_unit="min",
    start_time="2026-03-02 06:00",
    groups={"secondary": ["secondary line", "inspection"]},
)


def main(folder: Path) -> None:
    result = model.run(seed=1, trace=True)
    print(result)
    folder.mkdir(parents=True, exist_ok=True)
    result.plot_throughput(period=60)
    plt.savefig(folder / "border_crossing_throughput.png")
    result.plot_residence(by="kind")
    plt.savefig(folder / "border_crossing_residence.png")
    result.plot_occupancy("line")
    plt.savefig(folder / "border_crossing_line.png")
    result.plot_utilization()
    plt.savefig(folder / "border_crossing_utilization.png")
    result.animate(folder / "border_crossing.html")
    print(f"\nThe plots and border_crossing.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
