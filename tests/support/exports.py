"""Reading back what an exported file embeds."""

from tilescope.app.figures.embedded import read_record


def extract(data):
    """The page state that reopens an export; None if this is not one."""
    record = read_record(data)
    return record.state if record else None
