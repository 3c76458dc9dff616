"""From a Figure to a Drawing: every shape and word, placed on a sheet."""
