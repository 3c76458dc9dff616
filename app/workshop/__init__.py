"""Lessons, their exercises, and the rooms in which a class takes them. Nothing here imports a web stack."""
