"""One evaluator for every language. It works out only what a value depends on, and asks for the rest."""
