"""Python and printed lines to trees. Each logical line goes through `ast`; nothing is run."""
