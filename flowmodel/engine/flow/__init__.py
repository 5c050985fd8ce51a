"""How entities wait in a component and pass to the next."""
