"""Simulated samples of several sizes, and the questions that a power analysis asks of them."""
