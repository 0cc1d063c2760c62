"""The test code of each tool in docs/comparison.md. bench/compare.py runs it, and counts it."""
