"""Speed and memory against peers. `python -m benchmarks.speed` rewrites docs/performance.md."""
