"""Kernel: a whole kernel, with its costs, its bugs and the way that its data takes."""
