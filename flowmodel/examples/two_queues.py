"""Two queues feed one server, from Part 54 of R. P. Churchill's simulation series."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

path1 = fm.Path("path1", start=(168, 168), end=(95, 193), speed=20, step=1, spacing=12)
path2 = fm.Path("path2", start=(168, 168), end=(245, 193), speed=20, step=1, spacing=12)
path3 = fm.Path("path3", start=(95, 315), end=(168, 340), speed=20, step=1, spacing=12)
path4 = fm.Path("path4", start=(245, 315), end=(168, 340), speed=20, step=1, spacing=12)
path5 = fm.Path("path5", start=(168, 415), end=(168, 440), speed=10, step=1, spacing=12)

model = fm.Model(
    fm.Arrivals("arrivals", fm.Counts([0, 0, 1, 5, 6, 6, 7, 8, 5, 4, 3, 1, 0, 0], block=30))
    >> fm.Entry("entry")
    >> [
        path1 >> fm.Queue("queue1", transit=3) >> path3,
        path2 >> fm.Queue("queue2", transit=3) >> path4,
    ]
    >> fm.Process("process", time=4)
    >> path5
    >> fm.Exit("exit"),
    time_unit="min",
)


def main(folder: Path) -> None:
    result = model.run(seed=1, trace=True)
    print(result)
    folder.mkdir(parents=True, exist_ok=True)
    result.plot_throughput(period=30)
    plt.savefig(folder / "two_queues_throughput.png")
    result.plot_residence()
    plt.savefig(folder / "two_queues_residence.png")
    result.plot_residence_over_time(period=30)
    plt.savefig(folder / "two_queues_residence_over_time.png")
    result.plot_occupancy()
    plt.savefig(folder / "two_queues_occupancy.png")
    result.plot_utilization()
    plt.savefig(folder / "two_queues_utilization.png")
    result.animate(folder / "two_queues.html")
    print(f"\nThe plots and two_queues.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
