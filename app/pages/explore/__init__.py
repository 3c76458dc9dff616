"""Explore: paste code, and see who owns every element."""
