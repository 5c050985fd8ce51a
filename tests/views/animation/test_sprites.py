import pytest

import flowmodel as fm
from flowmodel.inputs.looks import ICONS
from flowmodel.records.servers import ACTIVITIES
from flowmodel.views.animation.drawing import sprites


def test_every_icon_that_a_model_may_name_is_drawn():
    assert set(sprites.ICONS) == set(ICONS)


def test_server_states_differ_in_shape_or_line_and_not_just_colour():
    outlines = {
        str([(s.points, s.width, s.dashed) for s in tile]) for tile in sprites.TILES.values()
    }
    assert len(outlines) == len(ACTIVITIES)


@pytest.mark.parametrize("icon", ["🚑", "👩🏽‍⚕️", "🇮🇪", "1️⃣", "✈️", "forklift"])
def test_an_emoji_of_any_make_is_an_icon(icon):
    assert fm.Pool("crew", 1, icon=icon).look.icon == icon


@pytest.mark.parametrize("icon", ["nurses", "", 5, "<b>", "a 🚑", "🚑" * 12, ["car"]])
def test_any_other_icon_is_refused_with_the_names(icon):
    with pytest.raises(
        fm.ModelError, match=r'Process "desk": icon must be an emoji or one of person'
    ):
        fm.Process("desk", 1, icon=icon)
