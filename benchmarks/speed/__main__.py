"""Measures the tables of docs/performance.md, and rewrites them there."""

import argparse
import os
import platform
import re
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import flowmodel as fm
from benchmarks.speed import floor, holding, lines, race, shop, studies
from benchmarks.speed.timing import Table
from flowmodel.files import replacing

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
RACES = lines.RACES | studies.RACES | holding.RACES | floor.RACES


def table_of(module: str) -> Callable[[], Table]:
    """Imported late: what pandas and matplotlib load would slow the collector in the races."""
    return lambda: import_module(f"benchmarks.speed.{module}").TABLE


TABLES: dict[str, Callable[[], Table]] = {
    "simpy": lambda: race.table("SimPy", RACES),
    "shop": lambda: shop.TABLE,
    "engines": lambda: race.table("The other", lines.OTHER_ENGINES),
    **{name: table_of(name) for name in ("growth", "overheads", "reading", "plotting", "replay")},
}


def measured(table: Table, word: str) -> str:
    """The rows whose name has this word, as Markdown. Each is printed as it comes."""
    written = []

    def write(cells: Sequence[str]) -> None:
        written.append(f"| {' | '.join(cells)} |")
        print(written[-1], flush=True)

    write(table.heading)
    write(["---"] * len(table.heading))
    for name, measure in table.rows.items():
        if word.lower() in name.lower():
            write([name, *measure()])
    return "\n".join(written)


def machine() -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0]
    processor = processor.strip(":\t ") or platform.machine()
    packages = ", ".join(f"{p} {version(p)}" for p in ("SimPy", "NumPy", "Ciw", "salabim"))
    return (
        f"Measured on {os.cpu_count()} cores of {processor}, "
        f"with Python {platform.python_version()}, {packages}."
    )


def rewrite(name: str, text: str) -> None:
    """Replace what stands between this name's two marks on the page."""
    begin, end = f"<!-- {name} -->", f"<!-- end of {name} -->"
    before, _, after = re.split(f"{begin}|{end}", PAGE.read_text(encoding="utf-8"))
    with replacing(PAGE) as scratch:
        scratch.write_text(f"{before}{begin}\n\n{text}\n\n{end}{after}", encoding="utf-8")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("table", nargs="?", choices=TABLES, help="measure only this table")
    parser.add_argument("row", nargs="?", help="print the rows with this word, and write nothing")
    wanted = parser.parse_args(arguments)
    for name in [wanted.table] if wanted.table else TABLES:
        text = measured(TABLES[name](), wanted.row or "")
        if wanted.row is None:
            rewrite("plain" if name == "simpy" and not fm.compiled else name, text)
    if wanted.table is None:
        rewrite("machine", machine())


if __name__ == "__main__":
    main()
