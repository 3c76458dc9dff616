"""Readers that turn pasted text into a layout."""
