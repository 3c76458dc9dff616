"""Finding and running the compilers that turn source into PTX or assembly."""
