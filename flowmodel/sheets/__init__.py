"""Schedules, timetables and logs, read from CSV, Excel or a pandas table."""
