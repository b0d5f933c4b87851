"""The systems that benchmarks/speed.py times. Each is a program, run in its own environment."""
