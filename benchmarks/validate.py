"""Check flowmodel against theory and other simulators, and write docs/validation.md.

Run it as ``python -m benchmarks.validate``. It exits with 1 if any check that it ran fails.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.validation import cases, page
from flowmodel.files import replacing

PAGE = Path(__file__).parent.parent / "docs" / "validation.md"


def main(arguments: Sequence[str]) -> int:
    named = {case.__name__: [case] for case in cases.CASES}
    named["quick"] = [case for case in cases.CASES if case not in cases.SLOW + cases.LONGEST]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", nargs="*", help=f"rewrite only these: {', '.join(named)}")
    names = parser.parse_args(arguments).case
    if unknown := set(names) - set(named):
        parser.error(f"no case {min(unknown)!r}; choose from {', '.join(named)}")
    passed = True
    for case in [case for name in names for case in named[name]] or cases.CASES:
        rows = cases.run(case)
        passed &= all(row.passed for row in rows)
        print(f"{case.__name__}: {sum(row.passed for row in rows)} of {len(rows)} pass")
        print(*map(page.line, rows), sep="\n", flush=True)
        # After every case, so that Ctrl-C loses only the one under way.
        old = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
        with replacing(PAGE) as scratch:
            scratch.write_text(page.rewritten(old, cases.CASES, case, rows), encoding="utf-8")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
