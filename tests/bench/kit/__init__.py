"""What the benchmarks share: a host to run on, the profilers, ways to measure, and tables."""
