"""Where things stand, and how they travel."""
