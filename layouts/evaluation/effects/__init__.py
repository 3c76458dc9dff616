"""The one rule for whether a statement may change a variable.

A mention of a variable is harmless only where the rule knows it for a read. Any other lends the variable
to code that is not followed, and a statement that does not parse lends every word in it.
"""
