"""Sheets with a number for each period."""
