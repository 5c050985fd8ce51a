"""The package against the traces in `tests/reference/`: row for row, with equal floats."""

import math

import pytest

import flowmodel as fm
from tests.cases import build_model, rows, trace_under_simpy
from tests.oracle import reference

STREAMS = [
    (name, stream) for name in reference.NAMES for stream in reference.read_case(name)["draws"]
]


def run(case, **options):
    return build_model(case).run(draws=case["draws"], trace=True, **options)


def test_all_fifteen_cases_are_found():
    assert len(reference.NAMES) == 15


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize("name", reference.NAMES)
def test_run_gives_the_reference_trace(name, record):
    result = run(reference.read_case(name), record=record)
    assert rows(result.trace) == reference.read_trace(name)


@pytest.mark.parametrize("name", reference.NAMES)
def test_simpys_own_step_gives_the_reference_trace(name):
    case = reference.read_case(name)
    trace = trace_under_simpy(build_model(case), math.inf, draws=case["draws"])
    assert trace == reference.read_trace(name)


@pytest.mark.parametrize("name", reference.NAMES)
def test_package_reads_the_reference_trace_as_the_csv_module_does(name):
    trace = fm.Trace.read(reference.FOLDER / f"{name}.csv")
    assert rows(trace) == reference.read_trace(name)
    fm.assert_same_trace(run(reference.read_case(name)).trace, trace)


@pytest.mark.parametrize(("name", "stream"), STREAMS)
def test_run_needs_the_last_draw_of_every_stream(name, stream):
    case = reference.read_case(name)
    case["draws"][stream].pop()
    with pytest.raises(fm.ModelError, match=stream):
        run(case)
