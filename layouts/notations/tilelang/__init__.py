"""TileLang's Fragment."""
