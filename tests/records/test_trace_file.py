import csv
from pathlib import Path

import pytest

import flowmodel as fm
from flowmodel.inputs.tables import csv_file, sizes

HEADER = "time,component,action,entity,position"
ROWS = [(0.1 + 0.2, "NA", "generate", 1, None), (1234.5, "a b", "move", 20, 1e-07)]
NAMES = ["NA", "1", "1.0", " x", "x ", '"q"', 'a "b", c', "a;b", "a\nb", "a\rb", "a\r\nb", "é水"]
NAMES += ["=1+1", "+a", "-a", "@a", "\t=a", "'", "''a", "#N/A", "a\\", "time", "a\0b", "\ufeffa"]


def run(names):
    chain = fm.Arrivals("in", fm.Every(fm.Exponential(mean=1 / 3), count=5))
    chain >>= fm.Path("path", length=1, speed=0.7, step=0.3)
    for name in names:
        chain >>= fm.Process(name, fm.Uniform(0, 1))
    return fm.Model(chain >> fm.Exit("out")).run(seed=1, trace=True).trace


def read(tmp_path, text):
    (tmp_path / "trace.csv").write_bytes(text.encode())
    return fm.Trace.read(tmp_path / "trace.csv")


@pytest.mark.parametrize("cells", [60, 250_000])
def test_floats_and_names_come_back_exactly(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(csv_file, "_CHUNK_CELLS", cells)
    trace = run(NAMES)
    trace.write(tmp_path / "trace.csv")
    fm.assert_same_trace(fm.Trace.read(tmp_path / "trace.csv"), trace)


def test_no_name_is_written_as_a_formula(tmp_path):
    run(NAMES).write(tmp_path / "trace.csv")
    with (tmp_path / "trace.csv").open(newline="", encoding="utf-8") as file:
        written = {row["component"] for row in csv.DictReader(file)}
    assert {"'=1+1", "'+a", "'-a", "'@a", "'\t=a", "a\rb", "NA"} <= written
    assert not any(name.startswith(tuple("=+-@\t\r")) for name in written)


def test_a_stored_trace_is_written_again_byte_for_byte(tmp_path):
    stored = Path(__file__).parents[1] / "reference" / "corrected" / "blocked_share.csv"
    fm.Trace.read(stored).write(tmp_path / "trace.csv")
    assert (tmp_path / "trace.csv").read_text() == stored.read_text()


def test_an_empty_trace_comes_back_empty(tmp_path):
    run([])[:0].write(tmp_path / "trace.csv")
    assert list(fm.Trace.read(tmp_path / "trace.csv")) == []


@pytest.mark.parametrize(
    "text",
    [
        "time;component;action;entity;position|0,30000000000000004;NA;generate;1;|"
        "1234,5;a b;move;20;1,00E-07",
        f"\ufeff{HEADER}\r|0.30000000000000004,NA,generate,1,\r|1234.5,a b,move,20,1e-07\r|",
        f"Run 4||{HEADER}||0.30000000000000004,NA,generate,1|,,,,|1234.5,a b,move,20.0,1e-07||",
        " Entity ,TIME,Note,Action,Position,Component|1,0.30000000000000004,,Generate,,NA|"
        "20,1234.5,x,move,1e-07,a b",
        "time, component, action, entity, position|0.30000000000000004, NA, generate, 1, |"
        '1234.5, "a b", move, 20, 1e-07',
    ],
)
def test_a_trace_saved_again_by_a_spreadsheet_is_the_same(tmp_path, text):
    assert list(read(tmp_path, text.replace("|", "\n"))) == ROWS


def test_a_name_keeps_its_spaces_in_a_file_from_elsewhere(tmp_path):
    assert read(tmp_path, f"{HEADER}\n1, x ,ready,1,")[0].component == " x "


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",a,ready,1,", 'row 3, column "time": the cell is blank'),
        ("nan,a,ready,1,", '"nan" is not a plain number'),
        ("1_0,a,ready,1,", "not a plain number"),
        ('"1,234.5",a,ready,1,', "not a plain number"),
        ('"1,234",a,ready,1,', "one decimal mark"),
        ("0.25,a,ready,1,", "earlier than the time in the row above"),
        ("1,,ready,1,", 'column "component": the cell is blank'),
        ("1,a,eat,1,", '"eat" is not an action.*"generate"'),
        ("1,a,ready,1.5,", 'column "entity": "1.5"'),
        ("1,a,ready,1.000,", 'column "entity"'),
        ("1,a,ready,-1,", 'column "entity"'),
        ("1,a,ready,4294967296,", 'column "entity"'),
        ("1,a,rea", 'row 3, column "action"'),
        ("1,a,move,1,far", 'column "position": "far"'),
        ("1,a,move,1,2,5", "row 3: '5' is beyond"),
    ],
)
def test_a_bad_row_is_refused_with_its_place(tmp_path, row, message):
    with pytest.raises(fm.ModelError, match=message):
        read(tmp_path, f"{HEADER}\n0.5,a,receive,1,\n{row}\n")


def test_a_file_that_is_no_trace_is_refused(tmp_path):
    with pytest.raises(fm.ModelError, match='no column "component", "action"'):
        read(tmp_path, "time,cars\n1,2\n")


def test_a_trace_past_the_limit_is_refused(tmp_path):
    with pytest.raises(fm.ModelError, match="rows, which is the limit"):
        read(tmp_path, HEADER + "\n" * (sizes.TRACE.rows + 1))
