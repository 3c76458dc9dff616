"""What the chips do: targets, matrix instructions, bank rules and tensor memory."""
