"""Finding the best of many choices from noisy runs. Nothing here knows of models."""
