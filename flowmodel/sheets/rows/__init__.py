"""The rows that a reader gets: from any source, less notes and totals, and chosen by value."""
