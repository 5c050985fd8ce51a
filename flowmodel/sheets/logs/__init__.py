"""Logs of real visits, with a row for each visit or for each event."""
