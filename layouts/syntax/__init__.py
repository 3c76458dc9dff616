"""Text to trees, and nothing else."""
