"""Everything that shows a layout: figures, pages and the command line."""
