"""A tolerant, lazy evaluator of C++ constant expressions."""
