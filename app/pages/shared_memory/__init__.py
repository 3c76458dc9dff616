"""The Shared memory page: a tile, its banks, its conflicts, and the fix."""
