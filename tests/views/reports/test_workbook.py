import math
import zipfile
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import islice

import numpy as np
import openpyxl
import pandas as pd
import pytest

import flowmodel as fm
from flowmodel.views.reports import workbook
from tests.shorthand import through

LEADING = ["Key figures", "Time spent"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)"]


def desk(at=(0, 1, 2), **arrivals):
    return through(fm.Queue("line"), fm.Process("desk", 2), at=at, **arrivals)


@pytest.fixture
def written(tmp_path):
    def write(subject, *attributes):
        subject.to_excel(tmp_path / "book.xlsx", attributes=attributes)
        return openpyxl.load_workbook(tmp_path / "book.xlsx")

    return write


def column(sheet, name):
    [cells] = [cells for cells in sheet.iter_cols(values_only=True) if cells[0] == name]
    return list(cells[1:])


def about(book):
    return dict(book["About"].iter_rows(min_row=2, values_only=True))


def test_a_run_has_the_numbers_worked_out_on_paper(written):
    book = written(desk().run(seed=7))
    assert book.sheetnames == [
        "About",
        "Summary",
        "By period",
        "Entities",
        "Visits",
        "Inputs",
        *LEADING,
    ]
    assert column(book["Entities"], "left") == [2, 4, 6]
    assert column(book["Summary"], "component") == ["system", "in", "line", "desk", "out"]
    assert column(book["Summary"], "mean_wait") == [1, 0, 1, 0, 0]
    assert column(book["Summary"], "utilization") == [None, None, None, 1, None]
    assert sum(column(book["By period"], "left")) == 3
    assert ("desk", "Process", "time", 2) in book["Inputs"].values
    assert about(book)["Seed"] == "7"
    assert about(book)["Finding"] == "Most of the waiting is for “desk”"
    spent = [row[:4] for row in book["Time spent"].iter_rows(min_row=2, values_only=True)]
    assert spent == [("work", "desk", None, 2), ("wait", "line", "desk", 1)]


@pytest.mark.slow
def test_a_comparison_opens_with_the_decision(tmp_path):
    plans = {"one": desk(), "two": desk().replace("desk", servers=2)}
    fm.compare(plans, 2).to_excel(tmp_path / "book.xlsx", goal="service_level", within=0)
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert book["About"]["B2"].value == "Choose “two”"
    assert book["About"]["B3"].value.startswith("It has the highest share served")
    levels = [row[3] for row in book["Key figures"].values if row[1] == "Share served with no wait"]
    assert levels == pytest.approx([100 / 3, 100])


def formula_subjects(name):
    model = fm.Model(
        fm.Arrivals("in", fm.Counts([2], block=5), attributes={name: name})
        >> fm.Process(name, 1)
        >> fm.Exit("out"),
        time_unit=name,
    )
    options = {"seed": 1, "period": 5, "by": name, "measures": {name: lambda result: 1}}
    yield model.run()
    yield model.replicate(2, **options)
    yield fm.compare({name: model, "other": model}, 2, **options)
    yield model.sweep({f"{name}.servers": {name: 1, "two": 2}}, 2, **options)
    log = pd.DataFrame({"in": [0], "out": [1], "who": [name], "where": [name], name: [name]})
    columns = {"entered": "in", "left": "out", "entity": "who", "component": "where"}
    yield fm.read_observed(log, **columns, time_unit="min", numbers="min")


@pytest.mark.parametrize("kinds", [1, pytest.param(None, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", [*FORMULAS, "#N/A"])
def test_text_that_looks_like_a_formula_stays_text_everywhere(name, kinds, written):
    for subject in islice(formula_subjects(name), kinds):
        cells = [cell for sheet in written(subject, name) for row in sheet.rows for cell in row]
        assert {cell.data_type for cell in cells} <= {"s", "n"}
        named = [cell for cell in cells if cell.value == name]
        assert len(named) >= 3
        assert all(cell.quotePrefix == (name in FORMULAS) for cell in named)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("bell\x07 null\x00", "bell\\x07 null\\x00"),
        ("half \ud83d", "half \\ud83d"),
        ("two\nlines", "two\nlines"),
        ([1, "=x"], "[1, '=x']"),
        ({"a": 1}, "{'a': 1}"),
        (np.array([1, 2]), "[1 2]"),
        (b"\x00", "b'\\x00'"),
        (-1 + 2j, "(-1+2j)"),
        (True, True),
        (-5, -5),
        (np.float32(0.5), 0.5),
        (Decimal("1.5"), 1.5),
        (12345678901234567890123, "12345678901234567890123"),
        (math.nan, None),
        (None, None),
        (-math.inf, "-inf"),
        (date(1850, 1, 1), "1850-01-01"),
        (np.datetime64("2026-03-02T08:00"), datetime(2026, 3, 2, 8)),
        (datetime(2026, 3, 2, 8, tzinfo=UTC), "2026-03-02T08:00:00+00:00"),
        (timedelta(hours=2), timedelta(hours=2)),
    ],
    ids=ascii,
)
def test_an_odd_attribute_is_written_readably(value, expected, written):
    odd = {"odd": lambda entity: value if entity.id == 1 else "plain"}
    book = written(desk(attributes=odd).run(), "odd")
    assert column(book["Entities"], "odd") == [expected, "plain", "plain"]


@pytest.mark.parametrize("letter", ["x", "\N{HOSPITAL}"])
def test_text_too_long_for_a_cell_is_cut_and_says_so(letter, written):
    book = written(desk(attributes={"essay": letter * 40_000}).run(), "essay")
    text = column(book["Entities"], "essay")[0]
    assert text.endswith(f"{letter}… (cut from 40,000 characters)")
    assert 32_700 < len(text.encode("utf-16-le")) // 2 <= 32_767


def test_text_that_excel_would_decode_is_escaped(tmp_path):
    desk(attributes={"code": "_x0041_"}).run().to_excel(tmp_path / "book.xlsx", attributes="code")
    with zipfile.ZipFile(tmp_path / "book.xlsx") as archive:
        assert any(b">_x005F_x0041_<" in archive.read(name) for name in archive.namelist())


def test_times_with_a_zone_are_local_and_the_heading_names_the_zone(written):
    start = datetime(2026, 3, 2, 8, tzinfo=timezone(timedelta(hours=1)))
    chain = fm.Arrivals("in", fm.At([30])) >> fm.Process("desk", 1, servers=fm.Shifts({0: 1}))
    book = written(fm.Model(chain >> fm.Exit("out"), time_unit="min", start_time=start).run())
    assert column(book["Entities"], "created_time (UTC+01:00)") == [datetime(2026, 3, 2, 8, 30)]


def test_a_long_seed_keeps_every_digit(written):
    book = written(desk().replicate(2, seed=123_456_789_012))
    assert column(book["Runs"], "seed") == ["123456789012000000", "123456789012000001"]


@pytest.mark.slow
def test_a_comparison_names_the_scenario_in_every_table(written):
    model = desk(attributes={"kind": "a"})
    plans = {"one": model, "three": model.replace("desk", servers=3)}
    book = written(fm.compare(plans, 2, seed=1, by="kind"))
    for name in ("Summary", "By attribute", "Runs", "By period", "Inputs"):
        assert set(column(book[name], "scenario")) == {"one", "three"}
    differences = zip(*(column(book["Summary"], c) for c in ("figure", "difference")), strict=True)
    assert next(d for figure, d in differences if figure == "mean_wait" and d is not None) == -1


def test_schedules_are_written_in_full(written):
    book = written(desk(fm.Counts(list(range(100)), block=10)).run(until=20))
    assert column(book["Schedules"], "value") == list(range(100))


def test_without_records_there_is_still_a_summary(written):
    assert written(desk().run(record=False)).sheetnames == ["About", "Summary", "Inputs", *LEADING]
    assert "By period" not in written(desk().replicate(2, record=False)).sheetnames


def test_an_empty_run_has_headings_and_no_rows(written):
    for result in (desk(at=[9]).run(until=5), desk().start().result(), desk().run(warmup=99)):
        book = written(result)
        assert about(book)["Finding"] == "Nothing was measured"
        assert len(column(book["Entities"], "entity")) == (3 if result.warmup else 0)


@pytest.mark.slow
def test_too_many_rows_are_refused_before_any_table_is_built(tmp_path, monkeypatch):
    result = through(at=fm.Every(1, count=524_288)).run()  # Two visits each.
    monkeypatch.delattr(workbook, "tables")
    with pytest.raises(fm.ModelError, match=r"1,048,576 rows.*to_csv.*record=False"):
        result.to_excel(tmp_path / "book.xlsx")
    assert not list(tmp_path.iterdir())


def test_too_many_columns_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_COLUMNS", 45)
    many = {f"a{n}": n for n in range(40)}
    with pytest.raises(fm.ModelError, match=r'"Entities".*fewer attributes'):
        desk(attributes=many).run().to_excel(tmp_path / "book.xlsx", attributes=list(many))


def test_a_failure_halfway_leaves_the_old_file_and_nothing_else(tmp_path):
    class Unprintable:
        def __str__(self):
            raise RuntimeError("no text")

    path = tmp_path / "book.xlsx"
    path.write_text("old")
    odd = {"odd": lambda entity: Unprintable() if entity.id == 250 else 0}
    with pytest.raises(RuntimeError, match="no text"):
        desk(at=range(250), attributes=odd).run().to_excel(path, attributes="odd")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("book.xlsx", "old")]


@pytest.mark.parametrize("path", ["book.csv", "book", None])
def test_another_kind_of_file_name_is_refused(path):
    with pytest.raises(fm.ModelError, match=r"ends in \.xlsx"):
        desk().run().to_excel(path)
