"""The older CK library's device GEMMs, as its instance lines and its profiler name them."""
