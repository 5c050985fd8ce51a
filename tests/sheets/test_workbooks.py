"""What a workbook holds beyond plain values, in each format."""

import subprocess
import sys
from datetime import datetime

import pandas as pd
import pytest

import flowmodel as fm
from tests.sheets.workbooks import WRITERS, Clock, rewrite, write_ods, write_strict, write_xlsx

CLOCK = {"start_time": "2026-03-02 00:00", "time_unit": "min"}
PAST_MIDNIGHT = [["time"], *([Clock(hours / 24)] for hours in (6, 23, 24.5, 25.5))]
MINUTES = {"time": "minute", "numbers": "min", **CLOCK}


@pytest.fixture(params=WRITERS)
def book(request, tmp_path):
    def write(rows, merges=()):
        WRITERS[request.param](tmp_path / request.param, rows, merges)
        return tmp_path / request.param

    return write


def test_each_type_of_cell_has_its_value(book):
    header = ["time", "whole", "part", "truth", "text", "blank", "day"]
    row = [datetime(2026, 3, 3, 6, 30), 3, 0.25, True, "é & co", None, datetime(2026, 1, 5)]
    pattern = fm.read_arrivals(book([["Title"], [], header, row]), time="time", **CLOCK)
    assert pattern.times == (1830,)
    found = [cells[0] for cells in pattern.attributes.values()]
    assert repr(found) == repr([3, 0.25, True, "é & co", float("nan"), -56 * 1440.0])


def test_times_count_on_past_midnight(book):
    assert fm.read_arrivals(book(PAST_MIDNIGHT), time="time", **CLOCK).times == (
        (360, 1380, 1470, 1530)
    )


@pytest.mark.parametrize("shown", ["h:mm", "[h]:mm", "h:mm AM/PM", '[$-409]hh"h"mm;@'])
def test_times_count_whole_days_even_if_none_is_before_midnight(book, shown):
    path = book([["time"], *([Clock(days, shown)] for days in (1, 1.25, 2.5, 70))])
    assert fm.read_arrivals(path, time="time", **CLOCK).times == (1440, 1800, 3600, 100_800)


def test_times_past_midnight_survive_a_detour_through_pandas(tmp_path):
    write_xlsx(tmp_path / "a.xlsx", PAST_MIDNIGHT)
    table = pd.read_excel(tmp_path / "a.xlsx", engine="openpyxl")
    assert fm.read_arrivals(table, time="time", **CLOCK).times == (360, 1380, 1470, 1530)


def test_a_time_on_a_databases_placeholder_date_is_still_a_time_of_day(tmp_path):
    write_xlsx(tmp_path / "a.xlsx", [["time"], [datetime(1900, 1, 1, 14, 30)]])
    assert fm.read_arrivals(tmp_path / "a.xlsx", time="time", **CLOCK).times == (870,)


def test_a_negative_time_is_refused(book):
    with pytest.raises(fm.ModelError, match=r"row 2.*is not a time"):
        fm.read_arrivals(book([["time"], [Clock(-0.25)]]), time="time", **CLOCK)


def test_an_error_is_no_empty_row(book):
    with pytest.raises(fm.ModelError, match=r'row 3, column "minute": "#DIV/0!" is not a number'):
        fm.read_arrivals(book([["minute"], [5], ["#DIV/0!"]]), **MINUTES)


def test_a_merged_cell_holds_for_every_row_that_it_covers(book):
    rows = [["ward", "time"], ["A", Clock(8 / 24)], [None, Clock(8.5 / 24)], ["B", Clock(9 / 24)]]
    path = book(rows, [(1, 2, 0, 0)])
    assert fm.read_arrivals(path, time="time", **CLOCK).attributes == {"ward": ("A", "A", "B")}
    assert fm.read_arrivals(path, time="time", where={"ward": "A"}, **CLOCK).times == (480, 510)


def test_merged_titles_headers_notes_and_tall_rows_add_nothing(book):
    rows = [["minute"], ["minute", "Who"], [None, "name"], [5, "a"], [], [9, "b"], ["Note: few"]]
    merges = [(0, 0, 0, 1), (1, 2, 0, 0), (3, 4, 0, 0), (3, 4, 1, 1), (6, 6, 0, 1)]
    pattern = fm.read_arrivals(book(rows, merges), attributes=["name"], **MINUTES)
    assert pattern == fm.At([5, 9], attributes={"name": ["a", "b"]})


def test_a_merged_level_holds_for_each_period_but_a_merged_count_is_refused(book):
    path = book([["desk", "0:00", "1:00", "2:00"], ["a", 2, None, 1]], [(1, 1, 1, 2)])
    shifts = fm.read_schedule(path, across="periods", holds="servers", **CLOCK)
    assert shifts == fm.Shifts({0: 2, 60: 2, 120: 1})
    with pytest.raises(fm.ModelError, match=r'row 2, column "1:00".*merged'):
        fm.read_schedule(path, across="periods", holds="counts", **CLOCK)


def test_a_merged_group_is_not_counted_twice(book):
    with pytest.raises(fm.ModelError, match=r'row 3, column "n".*merged'):
        fm.read_arrivals(book([["minute", "n"], [1, 4], [2]], [(1, 2, 1, 1)]), group="n", **MINUTES)


FORMULAS = [["minute"], [5], ["=A2+5"], ["=A3+5"]]


@pytest.mark.parametrize("name", ["book.xlsx", "book.ods"])
def test_a_formula_that_was_never_saved_is_refused(tmp_path, name):
    WRITERS[name](tmp_path / name, FORMULAS)
    with pytest.raises(fm.ModelError, match=r"cell A3 has a formula.*Open the file.*save"):
        fm.read_arrivals(tmp_path / name, **MINUTES)


def test_the_zeros_that_some_programs_save_for_every_formula_are_refused(tmp_path):
    write_xlsx(path := tmp_path / "a.xlsx", FORMULAS)
    rewrite(path, lambda xml: xml.replace("<v />", "<v/>").replace("<v></v>", "<v/>"))
    rewrite(path, lambda xml: xml.replace("<v/>", "<v>0</v>"))
    with pytest.raises(fm.ModelError, match="cell A3 has a formula"):
        fm.read_arrivals(path, **MINUTES)
    rewrite(path, lambda xml: xml.replace('fullCalcOnLoad="1"', ""))
    assert fm.read_arrivals(path, **MINUTES).times == (5, 0, 0)


def test_a_saved_formula_is_its_value_even_if_that_is_empty_text(tmp_path):
    write_xlsx(path := tmp_path / "a.xlsx", FORMULAS[:2])
    rows = (
        '<row r="3"><c r="A3"><f t="shared" ref="A3:A4" si="0">A2+5</f><v>10</v></c></row>'
        '<row r="4"><c r="A4"><f t="shared" si="0"/><v>15</v></c></row>'
        '<row r="5"><c r="A5" t="str"><f>""</f><v></v></c></row></sheetData>'
    )
    rewrite(path, lambda xml: xml.replace("</sheetData>", rows))
    assert fm.read_arrivals(path, **MINUTES).times == (5, 10, 15)


def test_an_unsaved_formula_matters_only_where_it_is_read(tmp_path):
    rows = [["minute", "n", "twice"], [1, 2, "=B2*2"], ["Total", "=SUM(B2:B2)"]]
    write_xlsx(path := tmp_path / "a.xlsx", rows)
    assert fm.read_arrivals(path, group="n", attributes=[], **MINUTES) == fm.At([1], groups=[2])
    with pytest.raises(fm.ModelError, match="cell C2 has a formula"):
        fm.read_arrivals(path, group="n", **MINUTES)


def repeated(rows, columns):
    return (
        f'<t:table-row t:number-rows-repeated="{rows}"><t:table-cell o:value-type="float" '
        f'o:value="7" t:number-columns-repeated="{columns}"/></t:table-row>'
    )


def test_a_run_of_equal_cells_in_an_ods_file_counts_each(tmp_path):
    write_ods(path := tmp_path / "a.ods", [["minute", "n"]], more=repeated(3, 2))
    assert fm.read_arrivals(path, group="n", **MINUTES) == fm.At([7] * 3, groups=[7] * 3)


def test_a_small_ods_file_that_stands_for_a_huge_table_is_refused(tmp_path):
    write_ods(path := tmp_path / "a.ods", [["minute"]], more=repeated(10**9, 10**4))
    with pytest.raises(fm.ModelError, match="which is the limit"):
        fm.read_arrivals(path, **MINUTES)


def test_a_sheet_with_a_stray_cell_still_counts_as_having_the_columns(workbook):
    path = workbook({"XFD1048576": "x"}, Sample=[["minute"], [1]], Data=[["minute"], [2]])
    with pytest.raises(fm.ModelError, match='on the sheets "Sample", "Data"'):
        fm.read_arrivals(path, **MINUTES)


@pytest.mark.parametrize("kept", [0, 0.1, 0.5, 0.9])
def test_a_file_that_was_cut_short_is_refused(book, kept):
    path = book([["minute"], *([n] for n in range(500))])
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept * 0.8)])
    with pytest.raises(fm.ModelError, match="cannot be read as an"):
        fm.read_arrivals(path, **MINUTES)


@pytest.mark.parametrize("days", [3e6, 20260302, 1e300, -1e12])
@pytest.mark.parametrize("shown", ["yyyy-mm-dd", "h:mm"])
def test_an_impossible_date_matters_only_where_a_time_is_needed(book, days, shown):
    path = book([["minute", "born"], [5, Clock(days, shown)]])
    assert fm.read_arrivals(path, **MINUTES).times == (5,)
    with pytest.raises(fm.ModelError, match=r'row 2, column "born".*IMPOSSIBLE.*is not a time'):
        fm.read_arrivals(path, time="born", **CLOCK)


def test_an_impossible_date_that_is_written_out_matters_no_more(tmp_path):
    rows = [["minute", "born"], [5, datetime(2026, 2, 28)]]
    write_ods(tmp_path / "a.ods", rows)
    write_xlsx(tmp_path / "a.xlsx", rows)
    rewrite(tmp_path / "a.ods", lambda xml: xml.replace("02-28", "02-30"))
    rewrite(tmp_path / "a.xlsx", lambda xml: xml.replace('"n"><v>46081', '"d"><v>2026-02-30'))
    for name in ("a.ods", "a.xlsx"):
        pattern = fm.read_arrivals(tmp_path / name, **MINUTES)
        assert pattern == fm.At([5], attributes={"born": ["#IMPOSSIBLE_DATE!"]})


@pytest.mark.parametrize(
    ("saved", "minute"),
    [
        ("2026-03-02T09:29:59.99999999999680225", 570),
        ("2026-03-02T09:30:00Z", 570),
        ("2026-03-03", 1440),
        ("09:29:59.99999999999680225", 570),
        ("09:30", 570),
        ("PT25H29M59.99999999999680225S", 1530),
    ],
)
def test_strict_open_xml_saves_times_as_text(tmp_path, saved, minute):
    write_strict(tmp_path / "a.xlsx", [["time"], [77]])
    rewrite(tmp_path / "a.xlsx", lambda xml: xml.replace('"n"><v>77', f'"d"><v>{saved}'))
    assert fm.read_arrivals(tmp_path / "a.xlsx", time="time", **CLOCK).times == (minute,)


@pytest.mark.slow
def test_every_format_opens_without_calamine(tmp_path):
    for name, write in WRITERS.items():
        write(tmp_path / name, [["t"], [5]])
    script = (
        "import sys; sys.modules['python_calamine'] = None; import flowmodel as fm\n"
        "for path in sys.argv[1:]:\n"
        "    print(*fm.read_arrivals(path, time='t', numbers='s', time_unit='s').times)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, *tmp_path.iterdir()])
    assert printed.split() == [b"5.0"] * len(WRITERS)


def test_a_long_sheet_is_read_to_its_end_beside_another_that_is_not(workbook):
    path = workbook(Other=[["x"]] * 300, Data=[["minute"], *([n] for n in range(300))])
    assert fm.read_arrivals(path, **MINUTES).times == tuple(range(300))


def test_a_sheet_that_is_named_by_a_date_gives_its_rows_that_date(workbook):
    monday = [["time", "kind"], ["08:00", "a"], ["08:30", "b"], [], ["Counted by the porter"]]
    tuesday = [["Tuesday"], ["Kind", "Time"], ["c", "09:00"]]
    path = workbook(Notes=[["none"]], **{"2026-03-02": monday, "3 Mar 2026": tuesday})
    pattern = fm.read_arrivals(path, time="time", sheet="all", **CLOCK)
    assert pattern == fm.At([480, 510, 1980], attributes={"kind": ["a", "b", "c"]})


def test_all_sheets_of_a_grid_keep_their_days_apart(workbook):
    path = workbook(
        Mon=[["", "8:00", "9:00"], ["a", 1, 2]], Tue=[["", "8:00", "9:00"], ["a", 3, 4]]
    )
    counts = fm.read_schedule(path, across="periods", holds="counts", sheet="all", **CLOCK)
    assert counts == fm.Counts([0, 1, 2, 0, 3, 4], [480, 60, 60, 1320, 60, 60])


def test_sheets_that_may_be_days_are_not_laid_on_one(workbook):
    def times(cell, *names):
        path = workbook(**dict.fromkeys(names, (["time"], [cell])))
        return fm.read_arrivals(path, time="time", sheet="all", **CLOCK).times

    assert times("08:00", "North", "South") == (480, 480)
    assert times("2026-03-03 08:00", "Sheet1", "Sheet2") == (1920, 1920)
    assert times("08:00", "All", "North") == (480,)
    with pytest.raises(fm.ModelError, match=r'sheet "Day 1", row 2.*nor has its sheet'):
        times("08:00", "Day 1", "Day 2")
