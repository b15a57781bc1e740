"""Speed, memory and quality, side by side with the best peers. docs/benchmarks.md gives the method."""
