"""What CuTe and Gluon add to the C++ evaluator: Python's statements, tuples and printed layouts."""
