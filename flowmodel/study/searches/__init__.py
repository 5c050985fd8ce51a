"""Trying changes to a model: sweeps, sensitivity, the best choice, shifts and rosters."""
