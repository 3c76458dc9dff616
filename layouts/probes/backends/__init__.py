"""The vendors' compilers and runtimes. Only the child process loads them."""
