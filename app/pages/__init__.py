"""The Panel pages."""
