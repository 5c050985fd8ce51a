"""One file per kind of component: its description, then its behaviour in a run."""
