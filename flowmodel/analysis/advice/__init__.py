"""What holds a model up, and which plan is best."""
