"""Block GEMMs as text."""
