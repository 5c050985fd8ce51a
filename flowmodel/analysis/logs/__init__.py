"""A log of real visits, and how it compares with runs."""
