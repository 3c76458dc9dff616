"""The Tensor memory page: plans, loads and stores, descriptors, and Mojo's accumulator."""
