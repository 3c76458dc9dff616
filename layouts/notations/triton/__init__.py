"""Triton: TTGIR attributes in their old and new spellings, whole TTGIR files, and Gluon's constructors."""
