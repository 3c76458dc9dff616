"""The atlas of matrix instructions."""
