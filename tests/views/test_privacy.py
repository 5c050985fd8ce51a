"""A file that is sent on holds no value that the model did not read and the user did not name."""

import base64
import gzip
import io
import re
import zipfile
import zlib
from contextlib import suppress
from functools import partial

import pandas as pd
import pytest

import flowmodel as fm

PEOPLE = pd.DataFrame(
    {
        "time": [1.25, 2.5, 3.75],
        "left": [9, 10, 11],
        "name": ["Zebulon Quux", "Xanthe Frobisher", "Yorick Plugh"],
        "record": [907_311_001, 907_311_002, 907_311_003],
        "ward": ["Wardnorth", "Wardsouth", "Wardnorth"],
        "level": ["Levelhigh", "Levellow", "Levelhigh"],
    }
)
SECRETS = [*(name.split()[0] for name in PEOPLE["name"]), *map(str, PEOPLE["record"]), "907,311"]


def unpacked(data):
    """The bytes, and all that is zipped or in base 64 inside them, at any depth."""
    found = [data]
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return b"\n".join(unpacked(archive.read(name)) for name in archive.namelist())
    for decompress in (gzip.decompress, zlib.decompress, partial(zlib.decompress, wbits=-15)):
        with suppress(OSError, EOFError, zlib.error):
            found.append(unpacked(decompress(data)))
    for run in re.findall(rb"[A-Za-z0-9+/]{40,}", data):
        found.append(
            unpacked(
                base64.b64decode(run[: len(run) // 4 * 4] if len(run) % 4 == 1 else run + b"==")
            )
        )
    return b"\n".join(found)


@pytest.fixture
def held(tmp_path):
    """Writes a file, and gives all the text in it."""

    def write(method, suffix, **options):
        method(tmp_path / f"out{suffix}", **options)
        return unpacked((tmp_path / f"out{suffix}").read_bytes()).decode("utf-8", "ignore")

    return write


def timetable(rows=PEOPLE):
    return fm.read_arrivals(rows.drop(columns="left"), time="time", time_unit="min", numbers="min")


def lookup(table, entity):
    """A hook that holds the user's table, and does not look at the entity."""


def clinic(**options):
    return fm.Model(
        fm.Arrivals("door", timetable(), attributes={"doctor": SECRETS[0]})
        >> fm.Queue("line", on_leave=partial(lookup, list(PEOPLE["name"])))
        >> fm.Process("desk", fm.By("level", {"Levelhigh": 3}, default=2), cost=1)
        >> fm.Exit("out"),
        time_unit="min",
        state={"register": list(PEOPLE["name"])},
        **options,
    )


def from_today():
    columns = {name: list(PEOPLE[name]) for name in ("name", "record", "level")}
    return clinic(initial={"line": fm.Present([-3, -2, -1], attributes=columns)})


def log():
    return fm.read_observed(PEOPLE, entered="time", left="left", time_unit="min", numbers="min")


FEWER = timetable(PEOPLE[:2])
SUBJECTS = {
    "run": lambda: clinic().run(),
    "run from today": lambda: from_today().run(),
    "replications": lambda: clinic().replicate(2),
    "comparison": lambda: fm.compare(
        {"a": clinic(), "b": clinic().replace("door", pattern=FEWER)}, 2
    ),
    "sweep": lambda: clinic().sweep({"door.pattern": [timetable(), FEWER]}, 2),
    "search": lambda: clinic().optimize({"desk.servers": [1, 2]}, minimize=("system", "mean_wait")),
    "sensitivity": lambda: clinic().sensitivity(n=2),
    "run without records": lambda: clinic().run(record=False),
    "validation": lambda: clinic().replicate(20).validate(log()),
    "log": log,
}
SLOW = pytest.mark.slow
FILES = [
    ("run without records", "report", ".html"),
    *(
        pytest.param(s, "report", ".html", marks=SLOW)
        for s in SUBJECTS
        if "log" not in s and "records" not in s
    ),
    *((subject, "to_excel", ".xlsx") for subject in [*list(SUBJECTS)[:5], "log"]),
    *((subject, "animate", ".html") for subject in list(SUBJECTS)[:2]),
]


@pytest.mark.parametrize(("subject", "method", "suffix"), FILES)
def test_no_file_holds_a_value_from_an_unread_column(subject, method, suffix, held):
    text = held(getattr(SUBJECTS[subject](), method), suffix)
    assert "system" in text if subject == "log" else "desk" in text
    assert [secret for secret in [*SECRETS, "Wardnorth"] if secret in text] == []


@SLOW
def test_a_film_is_the_same_to_the_byte_whatever_the_unread_columns_hold(tmp_path):
    def film(**columns):
        model = clinic().replace("door", pattern=timetable(PEOPLE.assign(**columns)))
        model.run(seed=1).animate(tmp_path / "film.gif", end=5)
        return (tmp_path / "film.gif").read_bytes()

    assert film() == film(name="Ann", record=1, ward=["x", "x", "y"]) != film(level="Levellow")


@pytest.mark.parametrize(("method", "suffix"), [("to_excel", ".xlsx"), ("animate", ".html")])
def test_a_file_holds_what_the_model_read_and_what_the_user_named(method, suffix, held):
    text = held(getattr(clinic().run(), method), suffix, attributes=["Ward"])
    assert "Levellow" in text
    assert "Wardsouth" in text
    assert [secret for secret in SECRETS if secret in text] == []


def test_a_log_gives_only_the_columns_that_are_named(held):
    text = held(log().to_excel, ".xlsx", attributes="name")
    assert "Xanthe" in text
    assert "Levellow" not in text


def test_an_attribute_that_replications_were_split_by_is_named(held):
    assert "Wardsouth" in held(clinic().replicate(2, by="ward").to_excel, ".xlsx")


def test_inputs_give_the_size_of_a_timetable_and_none_of_its_rows(tmp_path):
    clinic().run().to_excel(tmp_path / "out.xlsx", attributes=["name", "doctor"])
    given = pd.read_excel(tmp_path / "out.xlsx", "Inputs", engine="openpyxl", index_col="input")
    assert given.loc["pattern", "value"] == "a timetable of 3, from 1.25 to 3.75 min"
    assert given.loc["attributes", "value"] == "{doctor: Zebulon}"


def test_the_tables_of_a_run_keep_everything():
    assert list(clinic().run().entities()["name"]) == list(PEOPLE["name"])


@pytest.mark.parametrize(
    ("named", "message"), [("wrad", 'no entity has .*"wrad".*"ward"'), (3, "text")]
)
def test_an_attribute_that_nobody_has_is_refused(named, message, tmp_path):
    with pytest.raises(fm.ModelError, match=message):
        clinic().run().to_excel(tmp_path / "out.xlsx", attributes=named)
    assert not list(tmp_path.iterdir())
