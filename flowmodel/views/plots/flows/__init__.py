"""Plots of runs and logs, of which several can share one pair of axes."""
