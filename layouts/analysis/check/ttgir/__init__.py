"""Checking TTGIR, which has the layouts and memories but not yet the instructions."""
