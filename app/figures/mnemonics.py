"""PTX instructions as reports and pictures name them."""

import re

_QUALIFIERS = re.compile(
    r"\.(sync|aligned|m8n8|shared(::\w+)?|global|tile|mbarrier::\S+|L[12]::\w+|row\.col|cta_group::1)(?=\.|$)"
)


def short_name(instruction: str) -> str:
    """Without the qualifiers that every use of it has."""
    return _QUALIFIERS.sub("", instruction)
