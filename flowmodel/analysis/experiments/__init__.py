"""Many runs of a model, and the intervals that they give."""
