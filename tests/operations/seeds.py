"""Runs a check on many seeds: a few by default, and more among the slow tests.

For a longer search, set FLOWMODEL_SEEDS to the number of models and run the slow tests.
"""

import contextlib
import os

import pytest

FEW = range(60)
MORE = range(len(FEW), int(os.environ.get("FLOWMODEL_SEEDS", "300")))


@contextlib.contextmanager
def naming(seed):
    try:
        yield
    except Exception as error:
        error.add_note(f"The seed was {seed}.")
        raise


def each_seed(check):
    @pytest.mark.parametrize("seeds", [FEW, pytest.param(MORE, marks=pytest.mark.slow)], ids=str)
    def test(seeds):
        for seed in seeds:
            with naming(seed):
                check(seed)

    test.__doc__ = check.__doc__
    return test
