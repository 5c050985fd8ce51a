"""What a run writes down: visits, running totals and the trace."""
