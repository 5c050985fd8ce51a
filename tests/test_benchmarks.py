"""The races of docs/performance.md are fair, and the command writes the page. Nothing is timed."""

import numpy as np
import pytest

from benchmarks.speed import __main__ as command
from benchmarks.speed.timing import Table, in_turn, ratio

RACES = {name: cells.__self__ for name, cells in command.TABLES["simpy"]().rows.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", RACES)
def test_both_sides_of_a_race_give_the_same_figures(name):
    ours, theirs = (np.array([study(seed) for seed in range(8)]) for study in RACES[name][:2])
    error = np.sqrt((ours.var(axis=0, ddof=1) + theirs.var(axis=0, ddof=1)) / len(ours))
    assert list(abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error) == [True] * len(error)


def test_a_slow_spell_in_one_round_does_not_move_a_ratio():
    times = in_turn([lambda n: 30 if n == 0 else 3, lambda n: 2], rounds=5)
    assert ratio(*times) == "1.50× (1.50 to 1.50)"


def test_a_table_is_rewritten_in_place_and_a_single_row_is_only_printed(monkeypatch, tmp_path):
    page, before = tmp_path / "page.md", command.PAGE.read_text(encoding="utf-8")
    page.write_text(before, encoding="utf-8")
    table = Table(["Work", "Time"], {"First": lambda: ["1 s"], "Second": lambda: ["2 s"]})
    monkeypatch.setattr(command, "PAGE", page)
    monkeypatch.setattr(command, "TABLES", dict.fromkeys(command.TABLES, lambda: table))
    monkeypatch.setattr(command, "machine", lambda: "An abacus.")
    command.main(["growth", "first"])
    assert page.read_text(encoding="utf-8") == before
    command.main([])
    after = page.read_text(encoding="utf-8")
    assert after.count("| First | 1 s |\n| Second | 2 s |") == len(command.TABLES)
    assert "An abacus." in after and after.count("\n## ") == before.count("\n## ")
