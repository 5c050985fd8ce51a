from itertools import combinations

import numpy as np
import pytest

import flowmodel as fm
from flowmodel.views.animation.drawing.geometry import Rect, dotted
from flowmodel.views.animation.scenery.scene import PHONE, SLIDE, draw_scene
from tests.cases import build_model
from tests.oracle.reference import NAMES, read_case
from tests.views.animation.models import MODELS, mostly_slow, random_result

QUICK = "loop", "closed_loop", "clinic", "original/two_queues"


def model_of(case):
    if isinstance(case, int):
        return random_result(case).model
    return MODELS[case]() if case in MODELS else build_model(read_case(case))


def spots(model, room=SLIDE):
    scene = draw_scene(model.network, room=room)
    return dict(zip([*model.components, *model.pools], scene.spots, strict=True))


@pytest.mark.parametrize("room", [SLIDE, PHONE])
@pytest.mark.parametrize("case", mostly_slow([*MODELS, *NAMES, *range(12)], *QUICK))
def test_no_box_lies_on_another(case, room):
    scene = draw_scene(model_of(case).network, room=room)
    rects = [spot.rect.grown(-0.5) for spot in scene.spots if spot.caption]
    assert not any(a.meets(b) for a, b in combinations(rects, 2))


@pytest.mark.parametrize("room", [SLIDE, PHONE])
@pytest.mark.parametrize("case", mostly_slow([*MODELS, *NAMES], *QUICK))
def test_no_line_or_path_name_crosses_a_box(case, room):
    scene = draw_scene(model_of(case).network, room=room)
    paths = [spot for spot in scene.spots if not spot.caption]
    lines = [*scene.links.values(), *(path.track for path in paths)]
    points = np.concatenate([dotted(line, 2) for line in lines])
    for box in (spot.rect for spot in scene.spots if spot.caption):
        assert not box.grown(-2).holds(points).any()
        assert not any(box.meets(path.rect) for path in paths)
    assert not any(a.rect.meets(b.rect) for a, b in combinations(paths, 2))


@pytest.mark.parametrize("case", mostly_slow([*MODELS, *NAMES, *range(12)], *QUICK))
def test_each_link_runs_from_its_sender_to_its_receiver(case):
    scene = draw_scene(model_of(case).network)
    for (sender, receiver), line in scene.links.items():
        for spot, end in ((scene.spots[sender], -1), (scene.spots[receiver], 0)):
            reach = spot.rect if spot.caption else Rect(spot.track[end], 0)
            assert reach.grown(2).holds(line[-1 - end])


def test_a_lone_component_that_feeds_itself_is_drawn():
    running = fm.Process("running", 1, servers=None)
    scene = draw_scene(fm.Model(running >> running, initial={"running": 2}).network)
    assert not scene.spots[0].rect.holds(dotted(scene.links[0, 0])).all()


def test_at_keeps_the_proportions_that_were_given():
    at = {name: spot.rect.centre for name, spot in spots(MODELS["floor_plan"]()).items()}
    scale = (at["pay"] - at["hall"]).real / 20
    assert scale > 0
    assert at["desk 1"] - at["hall"] == pytest.approx(scale * (10 - 4j))
    assert at["desk 3"] - at["hall"] == pytest.approx(scale * (10 + 4j))
    assert at["door"].real < at["hall"].real
    assert at["street"].real > at["pay"].real


def test_components_stand_at_the_ends_of_their_paths():
    found = spots(model_of("original/two_queues"))
    (fork, left), (_, right) = found["path1"].track, found["path2"].track
    scale = (right - left).real / (245 - 95)
    assert left - fork == pytest.approx(scale * complex(95 - 168, 193 - 168))
    assert found["queue1"].rect.centre - left == pytest.approx(scale * 1j * (315 - 193) / 2)
    order = ["arrivals", "entry", "queue1", "process", "exit"]
    assert sorted(order, key=lambda name: found[name].rect.centre.imag) == order


def test_a_long_line_is_folded_to_fit_a_screen():
    size = draw_scene(MODELS["thirty"]().network).bounds.size
    assert size.real < 1500
    assert size.imag < 900


def test_a_line_with_rework_runs_straight_and_in_order():
    found = spots(MODELS["loop"]())
    centres = [found[name].rect.centre for name in ("boards", "line", "solder", "test")]
    assert np.ptp(np.imag(centres)) == pytest.approx(0)
    assert np.all(np.diff(np.real(centres)) > 0)


def test_links_that_need_not_cross_do_not():
    sources = [fm.Arrivals(f"in {n}", fm.At([1])) for n in range(4)]
    exits = [fm.Exit(f"out {n}") for n in range(5)]
    pairs = (0, 0), (2, 3), (1, 2), (3, 3), (0, 1), (3, 4), (2, 2), (1, 1)
    lines = draw_scene(fm.Model(*(sources[a] >> exits[b] for a, b in pairs)).network).links.values()
    for a, b in combinations(lines, 2):
        assert (a[0].imag - b[0].imag) * (a[-1].imag - b[-1].imag) > 0


def test_a_fork_shows_its_shares_on_the_right_links():
    route = fm.Shares({"b": 0.25, "a": 0.75})
    model = fm.Model(fm.Arrivals("in", fm.At([1]), route=route) >> [fm.Exit("a"), fm.Exit("b")])
    labels = {label.text: label.at for label in draw_scene(model.network).labels}
    assert abs(labels["75%"] - labels["a"]) < abs(labels["75%"] - labels["b"])
    assert abs(labels["25%"] - labels["b"]) < abs(labels["25%"] - labels["a"])


def test_components_given_one_spot_stand_apart():
    here = {"at": (1, 1)}
    model = fm.Model(
        fm.Arrivals("in", fm.At([1]), **here) >> fm.Queue("line", **here) >> fm.Exit("out", **here)
    )
    assert not any(
        a.rect.grown(10).meets(b.rect) for a, b in combinations(spots(model).values(), 2)
    )


def test_the_way_there_and_the_way_back_have_a_lane_each():
    line = fm.Queue("line")
    there = fm.Path("there", start=(0, 0), end=(10, 0), speed=1)
    back = fm.Path("back", start=(10, 0), end=(0, 0), speed=1)
    chain = fm.Arrivals("in", fm.At([1])) >> line >> there >> fm.Process("desk", 1)
    found = spots(fm.Model(chain >> [fm.Exit("out"), back >> line]))
    assert abs(found["there"].track[0].imag - found["back"].track[0].imag) > 18


def test_a_job_shop_is_not_strung_out_in_one_row():
    assert draw_scene(MODELS["job_shop"]().network).bounds.size.real < 1100


def test_a_tangle_that_would_take_minutes_to_lay_out_is_refused():
    queues = [fm.Queue(f"q{n}") for n in range(300)]
    links = [queues[n] >> queues[to] for n in range(299) for to in (n + 1, 299)]
    model = fm.Model(
        fm.Arrivals("in", fm.At([1])) >> queues[0], *links, queues[-1] >> fm.Exit("out")
    )
    with pytest.raises(fm.ModelError, match=r"too tangled.*at="):
        model.plot()


def test_a_model_too_large_to_draw_is_refused():
    model = fm.Model(fm.Arrivals("in", fm.At([1])) >> [fm.Exit(f"out {n}") for n in range(500)])
    for draw in (model.plot, model.run().animate):
        with pytest.raises(fm.ModelError, match=r"501 components.*can show 500"):
            draw()
