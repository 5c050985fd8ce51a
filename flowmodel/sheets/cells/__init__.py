"""What cells hold: numbers, dates, times, lengths of time and attributes."""
