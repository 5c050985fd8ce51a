"""The job shop of Law and Kelton's "Simulation Modeling and Analysis", for 365 days of 8 hours."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import flowmodel as fm

MACHINES = {1: 3, 2: 2, 3: 4, 4: 3, 5: 1}
# For each type of job: its stations in order, with the mean time at each.
JOBS = {
    1: {3: 0.5, 1: 0.6, 2: 0.85, 5: 0.5},
    2: {4: 1.1, 1: 0.8, 3: 0.75},
    3: {2: 1.2, 5: 0.25, 1: 0.7, 4: 0.9, 3: 1.0},
}

stops = {job: [f"queue {number}" for number in visits] for job, visits in JOBS.items()}
next_stop = fm.Itinerary("stops", then="done")
jobs = fm.Arrivals(
    "jobs",
    fm.Every(fm.Exponential(mean=0.25)),
    attributes={"type": fm.Pick({1: 0.3, 2: 0.5, 3: 0.2}), "stops": fm.By("type", stops)},
    route=next_stop,
    icon="part",
)
queues = {number: fm.Queue(f"queue {number}") for number in MACHINES}
stations = {}
for number, machines in MACHINES.items():
    times = {job: fm.Erlang(mean=JOBS[job][number], k=2) for job in JOBS if number in JOBS[job]}
    stations[number] = fm.Process(
        f"station {number}", fm.By("type", times), servers=machines, route=next_stop, icon="machine"
    )

done = fm.Exit("done")
links = [queues[number] >> stations[number] for number in MACHINES]
for visits in JOBS.values():
    senders = [jobs, *(stations[number] for number in visits)]
    receivers = [*(queues[number] for number in visits), done]
    links += [sender >> receiver for sender, receiver in zip(senders, receivers, strict=True)]
model = fm.Model(jobs, *links, time_unit="h")


def main(folder: Path) -> None:
    result = model.run(until=365 * 8, seed=1)
    print(result)
    folder.mkdir(parents=True, exist_ok=True)
    result.plot_throughput()
    plt.savefig(folder / "job_shop_throughput.png")
    result.plot_residence(by="type")
    plt.savefig(folder / "job_shop_residence.png")
    result.plot_utilization()
    plt.savefig(folder / "job_shop_utilization.png")
    result.animate(folder / "job_shop.html", end=40)  # the first week
    print(f"\nThe plots and job_shop.html are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
