"""The planner of tensor memory."""
