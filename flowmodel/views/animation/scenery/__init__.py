"""The one description of the picture, which the page, the film and the diagram draw."""
