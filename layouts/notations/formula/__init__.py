"""A layout as C statements that set the coordinates of a thread's value."""
