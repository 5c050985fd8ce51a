import zipfile
from datetime import time

import pandas as pd
import pytest
from openpyxl import load_workbook

import flowmodel as fm
from flowmodel.inputs.tables import csv_file, sizes

EXPECTED = fm.Rates([1.5, 1200, 0], block=60, per=60)
ROWS = [["hour", "cars"], [time(6), 1.5], [time(7), 1200], [time(8), 0]]


def read(source, **options):
    return fm.read_schedule(
        source, period="hour", values="cars", holds="rates", per="h", time_unit="min", **options
    )


@pytest.mark.parametrize(
    "text",
    [
        "hour,cars|06:00,1.5|07:00,1200|08:00,0",
        "hour;cars|06:00;1,5|07:00;1200|08:00;0",
        "hour;cars|06:00;1,5|07:00;1.200|08:00;0",
        "hour;cars|06:00;1,5|07:00;1\u202f200,0|08:00;0",
        "hour;cars|06:00;1.5|07:00;1200|08:00;0",
        "hour\tcars|06:00\t1.5|07:00\t1.2e3|08:00\t0",
        'hour,cars|06:00,1.5|07:00,"1,200"|08:00,0',
        'hour,cars|06:00,"1,5"|07:00,1200|08:00,0',
        'hour, cars|06:00, 1.5|07:00, "1,200"|08:00, 0',
        '\ufeff"hour","cars"|06:00,1.5|07:00,1200|08:00,0',
        " Hour ,CARS\xa0|06:00 , 1.5|07:00,1200|08:00,0",
        "Cars|Site 4, north; east, west, south||hour,cars|06:00,1.5|07:00,1200|08:00,0",
        "|hour,cars||06:00,1.5|,|  |07:00,1200|08:00,0||",
        "sep=;|hour;cars|06:00;1,5|07:00;1200|08:00;0",
        ",cars,note,hour,|,1.5,a,06:00,|,1200,,07:00,|,0,b,08:00,",
        "hour,cars|06:00,1.5,|07:00,1200,|08:00,0,",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_ordinary_ways_of_saving_give_the_same_schedule(csv, text, newline):
    assert read(csv(*text.split("|"), newline=newline)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title||hour,cars|06:00,1||07:00,", 'row 6, column "cars": the cell is blank'),
        ('hour,cars,n|06:00,1,"a|b"|07:00,-2,', 'row 3, column "cars": "-2" is negative'),
        ("sep=;|hour;cars|06:00;x", 'row 2, column "cars": "x" is not a number'),
        ("hour,cars|06:00,1|07:00", 'row 3, column "cars": the cell is blank'),
        ("hour,cars|06:00,1|07:00,nan", '"nan" is not a number'),
        ("hour,cars|06:00,1|07:00,1e999", '"1e999" is not a number'),
        ("hour,cars|06:00,1|07:00,1\x002", "row 3.*is not a number"),
        ("hour,cars|06:00,1|Lunch,3|08:00,2", 'row 3, column "hour": "Lunch".*delete the row'),
        ("hour,cars|06:00,1,5|07:00,2", "row 2: '5' is beyond the header's 2 columns"),
        ('hour,cars|06:00,1|07:00,"2|08:00,3', "row 3: a quotation mark"),
        ('hour,cars|06:00,"1,200"|07:00,2', 'row 2.*"1,200" could have.*decimal='),
        ("hour;cars|06:00;1.200|07:00;2", 'row 2.*"1.200" could have.*decimal='),
        ("hour;cars|06:00;1,5|07:00;2.5", 'row 3.*"2.5".*decimal comma.*"1,5" in row 2'),
        ("Title|hour,vans|06:00,1", 'no column "cars".*has "hour", "vans"'),
        ("hour,cars,Cars|06:00,1,2", '2 columns named "cars"'),
        ("hour,cars", "no rows below its header"),
        ("", "is empty"),
    ],
)
def test_a_fault_is_refused_with_its_place(csv, text, message):
    with pytest.raises(fm.ModelError, match=message):
        read(csv(*text.split("|")))


@pytest.mark.parametrize(("decimal", "rate"), [(".", 1.2), (",", 1200)])
def test_decimal_settles_a_number_that_could_be_either(csv, decimal, rate):
    assert read(csv("hour;cars", "06:00;1.200", "07:00;2"), decimal=decimal).rates == (rate, 2)


@pytest.mark.parametrize("surplus", [",9", ",,,9"])
def test_rows_keep_their_numbers_across_the_pieces_of_a_long_file(csv, monkeypatch, surplus):
    monkeypatch.setattr(csv_file, "_CHUNK_CELLS", 30)
    lines = ["t,n", *(f"{n},1" if n % 7 else "" for n in range(2, 151))]
    options = {"time": "t", "numbers": "min", "time_unit": "min"}
    assert fm.read_arrivals(csv(*lines), **options).times == tuple(
        n for n in range(2, 151) if n % 7
    )
    with pytest.raises(fm.ModelError, match="row 151: '9' is beyond"):
        fm.read_arrivals(csv(*lines, f"151,1{surplus}"), **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(csv, encoding):
    path = csv("Café", "hour,cars", "06:00,1.5", "07:00,1200", "08:00,0", encoding=encoding)
    with pytest.raises(fm.ModelError, match=r"not utf-8 text.*encoding="):
        read(path)
    assert read(path, encoding=encoding) == EXPECTED


def test_an_unknown_encoding_is_named(csv):
    with pytest.raises(fm.ModelError, match=r"encoding must be .*; got 'windows'"):
        read(csv("hour,cars", "06:00,1"), encoding="windows")


def test_a_workbook_is_read_from_the_one_sheet_with_the_columns(workbook):
    shifted = [["Cars"], [], *([None, *row] for row in ROWS)]
    assert read(workbook(Notes=[["hour"]], Empty=[], Data=shifted)) == EXPECTED


def test_two_sheets_with_the_columns_need_a_choice(workbook):
    path = workbook(Monday=ROWS[:3], Tuesday=ROWS)
    with pytest.raises(fm.ModelError, match=r'"Monday", "Tuesday".*sheet='):
        read(path)
    with pytest.raises(fm.ModelError, match="no sheet 'Friday'"):
        read(path, sheet="Friday")
    assert read(path, sheet="tuesday") == EXPECTED


@pytest.mark.parametrize(
    ("value", "fault"),
    [("#DIV/0!", '"#DIV/0!" is not'), (None, "the cell is blank"), (-1, '"-1" is negative')],
)
def test_a_workbook_fault_names_the_sheet_and_the_row_as_excel_does(workbook, value, fault):
    path = workbook({"B5": value}, Data=[[], [], *ROWS])
    with pytest.raises(fm.ModelError, match=f'sheet "Data", row 5, column "cars": {fault}'):
        read(path)


def test_a_pandas_table_may_have_its_times_in_the_index():
    table = pd.DataFrame({"Cars": [1.5, 1200, 0], "Hour": ["6AM", "7AM", "8AM"]})
    untouched = table.copy()
    assert read(table) == read(table.set_index("Hour")) == EXPECTED
    pd.testing.assert_frame_equal(table, untouched)


@pytest.mark.parametrize("dtype", ["float", "Int64", "object"])
def test_a_missing_value_in_a_pandas_table_is_named_by_its_index(dtype):
    table = pd.DataFrame({"hour": ["6AM", "7AM"], "cars": [1, None]}, [10, 20])
    with pytest.raises(fm.ModelError, match='index 20, column "cars": the cell is blank'):
        read(table.astype({"cars": dtype}))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.xlsx", "cannot be read as an Excel"),
        ("a.xls", "cannot be read as an Excel"),
        ("a.ods", "cannot be read as an OpenDocument"),
        ("a.xlsb", "Save it as .xlsx"),
    ],
)
def test_a_file_that_is_no_workbook_is_refused(tmp_path, name, message):
    (tmp_path / name).write_text("hour,cars")
    with pytest.raises(fm.ModelError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("place", ["XFD1048576", "Z1048576", "XFD2"])
def test_a_stray_cell_far_from_the_table_is_refused(workbook, place):
    with pytest.raises(fm.ModelError, match=r"limit.*stray cell"):
        read(workbook({place: "x"}, Data=ROWS))


def test_a_stray_cell_on_another_sheet_is_no_obstacle(workbook):
    assert read(workbook({"XFD1048576": "x"}, Data=ROWS, Notes=[])) == EXPECTED


def test_formatting_at_the_far_corner_is_no_obstacle(workbook):
    book = load_workbook(path := workbook(Data=ROWS))
    book["Data"]["XFD1048576"].number_format = "0.00"
    book.save(path)
    assert read(path) == EXPECTED


def with_rows(path, xml):
    """A copy of a workbook with more XML after its rows, as other programs might write it."""
    copy = path.with_name("copy.xlsx")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        for part in old.namelist():
            new.writestr(part, old.read(part).replace(b"</sheetData>", xml + b"</sheetData>"))
    return copy


def test_cells_that_do_not_state_their_place_are_not_dropped(workbook):
    row = b'<row><c t="str"><v>08:00</v></c><c><v>0</v></c></row>'
    assert read(with_rows(workbook(Data=ROWS[:3]), row)) == EXPECTED


def test_a_row_longer_than_excel_allows_is_refused(workbook):
    with pytest.raises(fm.ModelError, match="cells in a row"):
        read(with_rows(workbook(Data=ROWS), b"<row>" + b"<c/>" * 500_000 + b"</row>"))


@pytest.mark.slow
@pytest.mark.parametrize(("part", "megabytes"), [("xl/worksheets/big.xml", 401), ("xl/a.xml", 21)])
def test_a_workbook_that_unpacks_past_the_limit_is_refused(workbook, part, megabytes):
    path = workbook(Data=ROWS)
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(part, "w") as file,
    ):
        for _ in range(megabytes):
            file.write(bytes(1_000_000))
    with pytest.raises(fm.ModelError, match=r"bytes (when unpacked|in its xl/a.xml).*limit"):
        read(path)


@pytest.mark.parametrize(
    ("lines", "limit"),
    [
        (["hour,cars"] + ["6AM,1"] * 1_048_576, "1,048,576 rows"),
        (["hour,cars" + "," * 1000], "1,000 columns"),
        (["hour,cars" + "," * 900] + ["6AM,1"] * 9000, "8,000,000 cells"),
    ],
    ids=["rows", "columns", "cells"],
)
def test_a_csv_file_past_a_limit_is_refused(csv, lines, limit):
    with pytest.raises(fm.ModelError, match=limit):
        read(csv(*lines))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(sizes.SHEET.bytes + 1)
    with pytest.raises(fm.ModelError, match="200,000,000 bytes"):
        read(tmp_path / "big.csv")
