import pytest

import flowmodel as fm
from flowmodel.files import replacing
from tests.shorthand import through

TRACE = through(fm.Path("walk", length=3, speed=2, step=1), at=[1]).run(trace=True).trace


def test_rows_are_named_tuples_with_a_position_only_for_moves():
    assert TRACE[0] == (1, "in", "generate", 1, None)
    assert (TRACE[2].action, TRACE[2].position) == ("move", 2)
    assert TRACE.table()["component"].tolist() == [row.component for row in TRACE]


def test_a_difference_of_one_bit_is_shown_with_its_neighbours():
    expected = list(TRACE)
    expected[2] = expected[2]._replace(time=2.0000000000000004)
    with pytest.raises(AssertionError, match=r"(?s)row 3 .*receive.*> +3  2.0000000000000004"):
        fm.assert_same_trace(TRACE, expected)


def test_a_trace_that_stops_early_differs():
    with pytest.raises(AssertionError, match=r"> +6  \(end\)"):
        fm.assert_same_trace(TRACE[:-1], TRACE)


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "trace.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError("the disk is full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
