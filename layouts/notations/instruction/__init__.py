"""Matrix instructions as text."""
