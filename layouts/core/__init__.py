"""The types that every notation lowers to, and the facts they all share."""
