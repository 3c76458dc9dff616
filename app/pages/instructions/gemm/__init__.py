"""The block GEMM tab of the Instructions page."""
