"""Figures. Each function returns a matplotlib Figure and writes nothing."""
