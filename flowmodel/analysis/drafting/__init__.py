"""Writing a model from a log: each file infers one part, and ``script`` puts them together."""
