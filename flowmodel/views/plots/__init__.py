"""Plots of a run or an observed log. Importing any module here loads matplotlib."""
