"""AMD Composable Kernel's tile distribution encodings."""
