"""CuTe: printed layouts, C++ types, the Python DSL, tiled MMAs and copies, and the algebra."""
