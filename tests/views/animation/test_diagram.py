import matplotlib.pyplot as plt
import pytest

import flowmodel as fm
from tests.views.animation.models import NAMES, awkward_names, clinic


def drawn_texts(ax):
    ax.figure.canvas.draw()
    return {text.get_text(): text.get_fontsize() for text in ax.texts}


def test_every_component_and_pool_is_named():
    model = clinic()
    assert drawn_texts(model.plot()).keys() >= {*model.components, *model.pools}


def test_names_are_not_read_as_mathematics():
    # The name with $x$ and \frac would fail to draw as a formula.
    assert drawn_texts(awkward_names().plot()).keys() >= set(NAMES)


def test_a_joiner_does_not_split_a_word():
    name = "Auf\N{ZERO WIDTH NON-JOINER}lage"
    assert name in drawn_texts(fm.Model(fm.Arrivals(name, fm.At([0])) >> fm.Exit("out")).plot())


def test_text_shrinks_with_the_axes_it_is_given():
    sizes = []
    for inches in (12, 6):
        _, ax = plt.subplots(figsize=(inches, inches))
        assert clinic().plot(ax=ax) is ax
        sizes.append(drawn_texts(ax)["waiting room"])
    assert sizes[0] / sizes[1] == pytest.approx(2)


def test_ax_must_be_an_axes():
    with pytest.raises(fm.ModelError, match="ax must be"):
        clinic().plot(ax=plt.figure())
