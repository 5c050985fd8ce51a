"""What goes into a component: durations, patterns, routes, shifts and staff."""
