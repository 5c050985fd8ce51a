"""Checks of flowmodel against theory and against other simulators."""
