"""Pictures of a model and replays of a run: a diagram, a page and a film."""
