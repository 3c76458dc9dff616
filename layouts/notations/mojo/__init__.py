"""Mojo: its layouts and tensors, and SM100TensorAccumulatorTS."""
