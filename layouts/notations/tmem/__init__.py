"""Tensor memory as text: tcgen05's instructions, and `tmem(...)` buffers."""
