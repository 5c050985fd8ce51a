"""What happened in a run, as events, signs and readings. Nothing here knows where things stand."""
