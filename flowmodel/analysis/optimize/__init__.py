"""The chooser of plans, and the searches for the best arguments, shifts and roster."""
