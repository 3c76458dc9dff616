"""The search for a memory that has no bank conflicts."""
