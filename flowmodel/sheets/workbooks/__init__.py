"""Workbooks: one file for each format, and the choice of the sheet to read."""
