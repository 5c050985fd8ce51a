"""Where each component, Path and link goes in a picture."""
