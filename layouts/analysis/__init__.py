"""Questions asked of a layout, whatever notation it came from."""
