"""Check flowmodel against theory and other simulators, and write docs/validation.md.

Run it as ``python -m benchmarks.validate``. It exits with 1 if any check fails.
"""

from __future__ import annotations

import sys
from pathlib import Path

from benchmarks.validation import cases
from benchmarks.validation.page import page
from flowmodel.files import replacing

PAGE = Path(__file__).parent.parent / "docs" / "validation.md"


def main() -> int:
    findings = {}
    for case in cases.CASES:
        findings[case] = rows = cases.run(case)
        print(f"{case.__name__}: {sum(row.passed for row in rows)} of {len(rows)} pass", flush=True)
    with replacing(PAGE) as scratch:
        scratch.write_text(page(findings), encoding="utf-8")
    print(f"Wrote {PAGE}")
    return 0 if all(row.passed for rows in findings.values() for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
