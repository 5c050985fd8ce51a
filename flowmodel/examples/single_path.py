"""Entities walk along one path, from Part 37 of R. P. Churchill's simulation series."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

model = fm.Model(
    fm.Arrivals("arrivals", fm.Counts([0, 0, 1, 3, 4, 4, 5, 6, 3, 2, 1, 0], block=30))
    >> fm.Entry("entry")
    >> fm.Path("path", start=(180, 73), end=(320, 196), speed=7.5, step=1, spacing=12)
    >> fm.Exit("exit"),
    time_unit="min",
)


def main(folder: Path) -> None:
    result = model.run(seed=1, trace=True)
    print(result)
    folder.mkdir(parents=True, exist_ok=True)
    result.plot_throughput(period=30)
    plt.savefig(folder / "single_path_throughput.png")
    result.plot_residence()
    plt.savefig(folder / "single_path_residence.png")
    result.animate(folder / "single_path.html")
    print(f"\nThe plots and single_path.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
