"""`.ci/lowest` runs this on the lowest Pillow that we allow."""

import pytest

import flowmodel as fm


@pytest.mark.slow
def test_a_film_stores_only_the_pixels_that_change(tmp_path):
    model = fm.Model(
        fm.Arrivals("door", fm.Every(1))
        >> fm.Queue("line")
        >> fm.Process("desk", 1.5)
        >> fm.Exit("out")
    )
    film = model.run(4, seed=1).animate(tmp_path / "run.gif")
    # Pillow 10.1 writes about 850 kB, and 10.2 about 300 kB.
    assert film.path.stat().st_size < 600_000
