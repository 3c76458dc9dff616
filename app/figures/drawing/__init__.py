"""From a Figure to a Scene: every shape and word, placed on a sheet."""
