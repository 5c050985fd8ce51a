"""What every component shares in a run: the clock, the places and the hand-over."""
