"""Kernels that run on a real GPU, and the code that judges what they did against what we drew."""
