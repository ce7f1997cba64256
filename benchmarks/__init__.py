"""Times jointseg from outside. Run `python -m benchmarks --help` in a checkout."""
