import pickle

import matplotlib.pyplot as plt
import pytest

import flowmodel as fm
from benchmarks.validation import answers, exact_plans

WAIT, THROUGHPUT = ("system", "mean_wait"), ("system", "throughput")
AGENTS = {"agents.servers": range(1, 8)}
MEASURES = {
    "staff": lambda run: run.model["agents"].servers,
    "in time": lambda run: run.service_level(0.5),
}
CENTRE = answers.call_centre(fm.Every(fm.Exponential(0.5)), 1)


def cheapest(share=0.8, **changes):
    given = {"minimize": "staff", "at_least": {"in time": share}, "measures": MEASURES}
    return CENTRE.optimize(AGENTS, **given | {"until": 100, "seed": 1} | changes)


def words(answer):
    return " ".join(repr(answer).split())


@pytest.fixture(scope="module")
def best():
    return cheapest()


def test_the_fewest_agents_are_those_of_erlang_c(best):
    assert (
        best.choice == {"agents.servers": exact_plans.agents(2, 0.5, 0.8)} == {"agents.servers": 4}
    )
    assert best.model["agents"].servers == 4
    assert best.runner_up == {"agents.servers": 5}
    assert (best.margin.mean, best.meets_limits, best.clear) == (1, True, True)
    assert "It beats the runner-up by 1." in words(best)


def test_the_table_has_every_choice_and_accounts_for_every_run(best):
    table = best.table()
    assert list(table.index) == [4, 5, 6, 7, 3, 2, 1]
    assert list(table["meets_limits"]) == list(table["in time"] >= 0.8) == [True] * 4 + [False] * 3
    assert list(table["difference"]) == [0, 1, 2, 3, -1, -2, -3]
    assert table["runs"].sum() + 2 * best.runs.n == best.runs_used


def test_the_fresh_runs_are_on_seeds_that_the_search_never_saw_and_the_budget_holds():
    seen = []
    measures = MEASURES | {"spy": lambda run: seen.append(run.seed) or 0}
    answer = cheapest(0.73, measures=measures, budget=60, n=5)
    assert len(seen) == answer.runs_used <= 60
    assert seen[-10:] == 2 * list(answer.runs.seeds)
    assert not set(seen[:-10]) & set(answer.runs.seeds)
    again = answer.model.replicate(5, until=100, seed=1)
    assert list(again.interval(*WAIT).values) == list(answer.runs.interval(*WAIT).values)


@pytest.mark.slow
def test_two_jobs_give_the_same_answer(best):
    other = cheapest(jobs=2)
    assert repr(other) == repr(best)
    assert other.table().equals(best.table())


@pytest.mark.slow
def test_buffer_places_go_where_the_markov_chain_puts_them():
    answer = answers.three_stations().optimize(
        {"a.capacity": [3, 1, 2], "b.capacity": [1, 2, 3]},
        maximize=THROUGHPUT,
        where=lambda choice: choice["a.capacity"] + choice["b.capacity"] == 4,
        until=300,
        seed=1,
        budget=200,
        record=False,
    )
    exact = {a: exact_plans.throughput(answers.RATES, (a, 4 - a)) for a in (1, 2, 3)}
    assert [a for a, _ in answer.table().index] == sorted(exact, key=exact.get, reverse=True)
    assert answer.margin.mean > 0


def test_it_says_when_nothing_meets_the_limits():
    with pytest.warns(RuntimeWarning, match="Nothing that was tried meets the limits"):
        answer = CENTRE.optimize(
            {"agents.servers": [1, 2]}, maximize=THROUGHPUT, at_most={WAIT: 0.01}, until=50, seed=1
        )
    assert (answer.choice, answer.meets_limits) == ({"agents.servers": 2}, False)


def test_it_says_when_two_choices_cannot_be_told_apart():
    answer = CENTRE.optimize({"agents.servers": [40, 50]}, minimize=WAIT, until=20, seed=1)
    assert (answer.choice, answer.clear) == ({"agents.servers": 40}, False)
    assert "cannot tell it from the runner-up" in words(answer)


def test_fresh_runs_overturn_a_winner_that_was_lucky():
    def lucky(run):
        fresh = run.seed % 1_000_000 < 1000
        return float(not fresh or run.model["agents"].servers > 1)

    answer = cheapest(measures=MEASURES | {"in time": lucky}, until=5)
    assert answer.choice == {"agents.servers": 2}
    assert "overturned" in words(answer)


def test_it_says_when_a_choice_would_win_by_losing_people():
    model = CENTRE.replace("line", patience=1)
    answer = model.optimize({"line.patience": [0.1, 5]}, minimize=WAIT, until=200, seed=1)
    assert answer.choice == {"line.patience": 5}
    assert "of those that serve about as many" in words(answer)
    assert list(answer.table()["falls_short"]) == [False, True]


def test_options_given_by_label_are_chosen_by_label():
    talks = {"slow": fm.Exponential(0.4), "quick": fm.Exponential(0.1)}
    seen = []
    answer = CENTRE.optimize(
        {"agents.time": talks}, minimize=WAIT, where=lambda c: not seen.append(c), until=50, seed=1
    )
    assert answer.choice == {"agents.time": "quick"} == seen[1]
    assert answer.model["agents"].time == talks["quick"]


def test_a_search_says_that_it_did_not_try_everything():
    choices = {"agents.servers": range(1, 1001), "line.capacity": range(1, 1001)}
    measures = {"miss": lambda run: abs(run.model["agents"].servers - 123)}
    answer = CENTRE.optimize(
        choices, minimize="miss", measures=measures, until=2, budget=300, seed=1
    )
    assert answer.choice["agents.servers"] == 123
    assert "of 1,000,000 choices" in words(answer)


def test_ctrl_c_keeps_the_finished_runs():
    made = []

    def impatient(run):
        if len(made) == 17:
            raise KeyboardInterrupt
        made.append(run)
        return 0

    with pytest.raises(KeyboardInterrupt) as stop:
        cheapest(measures=MEASURES | {"spy": impatient})
    partial = stop.value.result
    assert partial.table()["runs"].sum() == partial.runs_used == 17
    assert "Stopped early" in words(partial)
    with pytest.raises(fm.ModelError, match="stopped before its fresh runs"):
        _ = partial.runs


def test_an_answer_with_lambdas_can_be_pickled(best):
    assert repr(pickle.loads(pickle.dumps(best))) == repr(best)


def test_the_plot_marks_the_best_and_the_limit(best):
    ax = best.plot()
    marks = {line.get_label(): line for line in ax.get_lines()}
    assert list(marks["best: 4"].get_ydata()) == [4]
    assert list(marks["misses a limit"].get_ydata()) == [3, 2, 1]
    assert list(marks["at least 0.8"].get_xdata()) == [0.8, 0.8]
    plt.close(ax.figure)


def test_with_no_limits_the_plot_ranks_the_choices():
    ax = CENTRE.optimize({"agents.servers": [1, 3, 2]}, minimize=WAIT, until=30, seed=1).plot()
    assert [label.get_text().split()[0] for label in ax.get_yticklabels()] == ["3", "2", "1"]
    plt.close(ax.figure)


@pytest.mark.slow
def test_the_report_has_the_best_and_the_runner_up(best, tmp_path):
    best.report(tmp_path / "best.html")
    page = (tmp_path / "best.html").read_text(encoding="utf-8")
    assert "4 agents" in page
    assert "5 agents" in page


@pytest.mark.slow
def test_the_report_can_measure_the_best_against_today(best, tmp_path):
    best.report(tmp_path / "best.html", today=CENTRE.replace("agents", servers=6))
    page = (tmp_path / "best.html").read_text(encoding="utf-8")
    assert page.index("4 agents") < page.index("today")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"maximize": WAIT}, "either minimize= or maximize="),
        ({"minimize": "cost"}, "has no value.*Give a Process or Pool its cost="),
        ({"minimize": "price"}, "minimize: Name a component and a figure"),
        ({"minimize": ("desk", "mean_wait")}, 'minimize: There is no "desk"'),
        ({"minimize": lambda run: 1}, "Name the function with measures="),
        ({"minimize": ("line", "utilization")}, 'utilization of "line" has no value'),
        ({"at_least": {"in time": "80%"}}, "at_least for in time must be a finite number"),
        ({"at_most": 5}, "at_most must be a dict"),
        ({"where": lambda choice: False}, "where allows none of the 7 choices"),
        ({"where": lambda choice: choice["servers"]}, "where raised KeyError.*agents.servers"),
        ({"where": lambda choice: None}, "True or False; got None"),
        ({"where": "servers < 3"}, "where must be a function"),
        ({"budget": 5}, "budget must be a whole number of at least 20"),
        ({"budget": 50, "n": 25}, "With n=25, budget must be at least 62"),
        ({"tolerance": -1}, "tolerance must be"),
        ({"until": None}, "until"),
    ],
)
def test_bad_arguments_are_refused_by_name(changes, message):
    with pytest.raises(fm.ModelError, match=message):
        cheapest(**{"until": 5} | changes)


def test_a_choice_that_makes_no_model_is_named():
    with pytest.raises(fm.ModelError, match=r"optimize: at agents\.servers=0: .*at least 1"):
        CENTRE.optimize({"agents.servers": range(3)}, minimize=WAIT, until=5)
