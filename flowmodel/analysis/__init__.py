"""Figures and tables, worked out from the records."""
