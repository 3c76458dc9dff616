"""C++ to trees. It is our own, since general parsers misread headers outside their build."""
