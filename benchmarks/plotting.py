"""Times the plots of a run with a million entities, for docs/results.md."""

import io
import time

import matplotlib.pyplot as plt

import flowmodel as fm

PLOTS = ("plot_throughput", "plot_residence", "plot_residence_over_time", "plot_occupancy")

gaps = fm.Every(fm.Exponential(mean=1), count=1_000_000)
model = fm.Model(
    fm.Arrivals("in", gaps, attributes={"kind": fm.Pick({"a": 0.7, "b": 0.3})})
    >> fm.Queue("line")
    >> fm.Process("desk", fm.Exponential(mean=0.8))
    >> fm.Exit("out"),
    groups={"office": ["line", "desk"]},
)

if __name__ == "__main__":
    result = model.run(seed=1)
    for arguments in ({}, {"component": "line"}, {"component": "office"}, {"by": "kind"}):
        for plot in PLOTS:
            began = time.process_time()
            getattr(result, plot)(**arguments).figure.savefig(io.BytesIO())
            print(f"{time.process_time() - began:.1f} s  {plot} {arguments or ''}")
            plt.close()
