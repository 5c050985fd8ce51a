"""What SciPy and Pillow hand us."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import flowmodel as fm
from tests.shorthand import through

has_normal = pytest.mark.skipif(not hasattr(stats, "Normal"), reason="SciPy 1.15 added Normal")


def stays(time, count=200):
    return through(fm.Process("p", time, servers=None), at=[0] * count)


def log_normal():
    return stats.exp(stats.Normal(mu=1.5, sigma=0.3))


@has_normal
def test_scipys_normal_keeps_its_parameters_in_a_pickle():
    import cloudpickle

    inner = stats.Normal(mu=50, sigma=2)
    for time, mean in (
        (log_normal(), math.exp(1.5 + 0.3**2 / 2)),
        (fm.Draw(lambda entity, rng: inner.icdf(rng.random())), 50),
    ):
        model = stays(time)
        # Before any run, since SciPy remembers the formulas that it has used.
        copy = pickle.loads(cloudpickle.dumps(model))
        before = model.run(seed=1).system.mean_residence
        assert before == pytest.approx(mean, rel=0.07)
        assert copy.run(seed=1).system.mean_residence == before


@has_normal
def test_a_users_own_pickle_of_a_normal_does_not_need_flowmodel():
    stays(log_normal())
    saved = pickle.dumps(stats.Normal(mu=50, sigma=2))
    assert b"flowmodel" not in saved
    assert pickle.loads(saved).mean() == 50


@has_normal
@pytest.mark.slow
def test_scipys_normal_survives_being_pickled_again_by_another_process():
    again = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    saved = pickle.dumps(fm.Process("p", stats.Normal(mu=50, sigma=2)))
    back = subprocess.check_output([sys.executable, "-c", again], input=saved)
    assert pickle.loads(back).time.mean() == 50


@has_normal
@pytest.mark.slow
def test_scipys_normal_gives_the_same_numbers_for_any_jobs():
    one, two = (stays(log_normal()).replicate(4, seed=1, jobs=jobs) for jobs in (1, 2))
    means = [list(runs.runs()["mean_residence"]) for runs in (one, two)]
    assert means[0] == means[1] == pytest.approx([4.688] * 4, rel=0.07)


class Ramp(stats.rv_continuous):
    def _cdf(self, x):
        return x**2 / 9


class Shaped(stats.rv_continuous):
    def _cdf(self, x, power):
        return x**power


def test_a_users_own_rv_continuous_needs_no_call_unless_it_has_parameters():
    result = stays(Ramp(a=0, b=3), 1).run(draws={"p.time": [0.25]})
    assert result.system.mean_residence == pytest.approx(1.5)
    for family in (Shaped(a=0, b=1), stats.expon):
        with pytest.raises(fm.ModelError, match="valid parameters"):
            stays(family)


@pytest.mark.parametrize("name", ["plan.png", "plan.tiff"])
def test_a_floor_plan_in_16_bit_greys_keeps_its_shades(tmp_path, name):
    Image.fromarray(np.array([[0, 0x4040, 0x8080, 0xFFFF]], np.uint16)).save(tmp_path / name)
    pixels, _ = fm.Floor({"a": (0, 0), "b": (4, 1)}, picture=tmp_path / name).backdrop()
    assert pixels.tolist() == [[[grey] * 3 + [255] for grey in (0, 64, 128, 255)]]
