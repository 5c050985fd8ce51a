"""What a user holds: a model, a simulation, a result, replications and comparisons."""
