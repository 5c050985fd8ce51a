"""Points, shapes, colours and sprites, and a brush that paints them. None knows of a model."""
