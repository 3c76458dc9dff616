"""Blackwell's tensor memory (TMEM): its geometry, placements, transfers and descriptors."""
