"""Running one program of a TTGIR kernel, as far as its integers and pointers go."""
