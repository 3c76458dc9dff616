"""Pictures as plain data, and a writer for each file format."""
