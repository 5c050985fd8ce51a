"""Speed and memory. `python -m benchmarks.speed` rewrites the tables of docs/performance.md."""
