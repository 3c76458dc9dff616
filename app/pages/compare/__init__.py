"""Compare: what moves between two layouts, translation, a TTGIR file's conversions, and CuTe's algebra."""
