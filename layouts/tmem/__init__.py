"""Blackwell's tensor memory (TMEM): placements, transfers, descriptors and plans."""
