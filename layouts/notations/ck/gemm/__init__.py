"""The GEMM types of Composable Kernel: warp GEMMs, instruction selectors and XDL traits."""
