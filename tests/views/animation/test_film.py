import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import flowmodel as fm
from tests.views.animation.models import awkward_names, original

pytestmark = pytest.mark.slow

BLUE = (0x00, 0x72, 0xB2)


def pictures(path):
    """Each frame with the time at which it starts, in milliseconds, and the whole length."""
    found, elapsed = {}, 0
    with Image.open(path) as film:
        for number in range(film.n_frames):
            film.seek(number)
            found[elapsed] = np.asarray(film.convert("RGB"))
            elapsed += film.info["duration"]
    return found, elapsed


def test_an_entity_crosses_the_film_at_a_steady_pace(tmp_path):
    path = fm.Path("path", start=(0, 0), end=(100, 0), speed=1)
    model = fm.Model(fm.Arrivals("in", fm.At([0])) >> path >> fm.Exit("out"))
    model.run().animate(tmp_path / "run.gif", start=10, end=90)
    frames, _ = pictures(tmp_path / "run.gif")
    xs = [np.nonzero((frame == BLUE).all(axis=2))[1].mean() for frame in frames.values()]
    assert xs[-1] - xs[0] > 200
    assert np.abs(xs - np.linspace(xs[0], xs[-1], len(xs))).max() < 2


def test_the_film_of_two_queues_is_short_and_small(tmp_path):
    animation = original("two_queues").animate(tmp_path / "run.GIF", start=150, end=200)
    assert pictures(animation.path)[1] < 15_000
    assert animation.path.stat().st_size < 500_000
    assert animation._repr_html_().startswith("<img ")
    assert plt.get_fignums() == []


def test_names_that_look_like_formulas_do_not_stop_a_film(tmp_path):
    awkward_names().run(seed=1).animate(tmp_path / "run.gif")
    assert len(pictures(tmp_path / "run.gif")[0]) > 100


def test_a_film_of_two_plans_has_both_side_by_side_in_the_users_colours(tmp_path):
    arrivals = fm.Arrivals("in", fm.At([0] * 6), attributes={"level": "critical"})
    slow = fm.Model(arrivals >> fm.Queue("line") >> fm.Process("desk", 20) >> fm.Exit("out"))
    plans = {"slow": slow, "quick": slow.replace("desk", time=1)}
    looks = {"by": "level", "colors": {"critical": "red"}, "title": "Which?"}
    fm.compare(plans, 2, until=10, jobs=1).animate(tmp_path / "plans.gif", **looks)
    first, *_, last = pictures(tmp_path / "plans.gif")[0].values()

    def red_in_each_half(frame):
        # The key is in the last rows.
        red = (frame[:-40] == (255, 0, 0)).all(axis=2)
        return [half.sum() > 200 for half in np.array_split(red, 2, axis=1)]

    assert [red_in_each_half(frame) for frame in (first, last)] == [[True, True], [True, False]]
