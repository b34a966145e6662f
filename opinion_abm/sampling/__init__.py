"""How opinions and traits are drawn."""
