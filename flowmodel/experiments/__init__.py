"""Many runs: replications, comparisons and sweeps, with confidence intervals."""
