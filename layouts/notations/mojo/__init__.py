"""Mojo's SM100TensorAccumulatorTS."""
