import os
import sys
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "Agg"
# A script or notebook that a test starts in another folder must import this clone too.
os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
