"""The one rule for whether a statement may change a variable.

A mention of a variable is harmless only where it is known to be a read. At any other the variable escapes,
in a compiler's sense: code that is not followed may keep it. Every word of an unparsed statement escapes.
"""
