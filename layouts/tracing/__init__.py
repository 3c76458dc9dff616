"""Running one block of a kernel on the CPU, with addresses known and data only tagged."""
