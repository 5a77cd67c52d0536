"""Speed and memory of the whole product. Run `python -m benchmarks --help` in a clone."""
