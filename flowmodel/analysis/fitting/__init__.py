"""Fitting our distributions to observed durations."""
