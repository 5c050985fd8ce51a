"""Two ways in and one way out, from Part 41 of R. P. Churchill's simulation series."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

arrivals = fm.Arrivals(
    "arrivals",
    fm.Counts([0, 0, 1, 3, 4, 4, 5, 6, 3, 2, 1, 0], block=30),
    route=fm.Shares({"entry1": 0.7, "entry2": 0.3}),
)
path1 = fm.Path("path1", start=(90, 190), end=(168, 250), speed=7.5, step=1, spacing=12)
path2 = fm.Path("path2", start=(245, 190), end=(168, 250), speed=7.5, step=1, spacing=12)

model = fm.Model(
    arrivals >> [fm.Entry("entry1") >> path1, fm.Entry("entry2") >> path2] >> fm.Exit("exit"),
    time_unit="min",
)


def main(folder: Path) -> None:
    result = model.run(seed=1, trace=True)
    print(result)
    folder.mkdir(parents=True, exist_ok=True)
    result.plot_throughput(period=30)
    plt.savefig(folder / "two_entries_throughput.png")
    result.plot_residence()
    plt.savefig(folder / "two_entries_residence.png")
    result.animate(folder / "two_entries.html")
    print(f"\nThe plots and two_entries.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
