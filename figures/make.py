"""Remakes every picture and page in this folder: ``python figures/make.py``."""

import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

from flowmodel import examples
from flowmodel.examples import two_queues

FIGURES = Path(__file__).resolve().parent


def run_python(*arguments: str) -> None:
    """Run code as a user would, in this folder."""
    subprocess.run(
        [sys.executable, *arguments],
        cwd=FIGURES,
        env=os.environ | {"MPLBACKEND": "Agg"},
        stdout=subprocess.DEVNULL,
        check=True,
    )


def readme_model() -> str:
    readme = (FIGURES.parent / "README.md").read_text(encoding="utf-8")
    return re.findall(r"^```python\n(.*?)^```$", readme, re.M | re.S)[0]


def main() -> None:
    for example in pkgutil.iter_modules(examples.__path__):
        print(example.name)
        run_python("-m", f"{examples.__name__}.{example.name}", ".")
    print("clinic.png")
    run_python("-c", readme_model())
    print("two_queues.gif")
    two_queues.model.run(seed=1, trace=True).animate(FIGURES / "two_queues.gif", start=150, end=200)


if __name__ == "__main__":
    main()
