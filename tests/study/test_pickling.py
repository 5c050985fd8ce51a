import pickle
import subprocess
import sys

import pytest

import flowmodel as fm
from tests.study.models import clinic

MODEL = clinic().replace("nurse", time=lambda entity: 7 + entity.id % 3)
OPTIONS = {"until": 200, "seed": 1, "measures": {"p90": lambda result: result.percentile(90)}}
RESULTS = {
    "run": lambda: MODEL.run(200, seed=1, trace=True),
    "replications": lambda: MODEL.replicate(3, by="kind", **OPTIONS),
    "comparison": lambda: fm.compare({"a": MODEL, "b": clinic()}, 2, **OPTIONS),
    "sweep": lambda: MODEL.sweep({"nurse.servers": [2, 3]}, 2, **OPTIONS),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_results_survive_pickling_though_the_model_holds_a_lambda(make):
    results = make()
    loaded = pickle.loads(pickle.dumps(results))
    assert type(loaded) is type(results) and str(loaded) == str(results)
    assert loaded.summary().equals(results.summary())


@pytest.mark.slow
def test_another_process_can_load_replications_and_rerun_one():
    runs = RESULTS["replications"]()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).rerun(1).system.mean_wait)"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(runs))
    assert float(printed) == runs.interval("system", "mean_wait").values[1]


@pytest.mark.parametrize("ours", [fm.__version__, "Python 3."])
def test_a_pickle_from_another_version_of_flowmodel_or_python_is_refused(ours):
    other = ours.replace("0", "9").replace("3", "4")
    saved = pickle.dumps(RESULTS["run"]()).replace(ours.encode(), other.encode(), 1)
    with pytest.raises(fm.ModelError, match=f"pickled by .*{other}.*, and this is .*{ours}"):
        pickle.loads(saved)
