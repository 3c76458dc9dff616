"""Serving: the worker pool, limits, links, and all that touches Panel's internals."""
