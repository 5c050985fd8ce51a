"""Plots of many runs: replications, comparisons and searches."""
