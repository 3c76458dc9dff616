"""Shared-memory layouts as text: named forms, C formulas, CK descriptors, and the way back to text."""
