"""IREE's nested_layout."""
