"""The benchmark (./dev bench) and the demo (./dev demo)."""
