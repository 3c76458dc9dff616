"""A module or a folder for each command. Each defines `command`, and is imported only when it runs."""
