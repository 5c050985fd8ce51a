"""A page and a workbook to send on, and the search for the bottleneck."""
