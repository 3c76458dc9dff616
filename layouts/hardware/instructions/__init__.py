"""Matrix instructions of both vendors: one rule and one table for each family, and no stored maps."""
