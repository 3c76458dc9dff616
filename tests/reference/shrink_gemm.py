"""CK's XDL block GEMMs and instruction selectors."""

from .digest_tables import shrink


def shrink_xdl(record, sources):
    case = shrink({key: value for key, value in record.items() if key not in ("A", "B", "C")}, sources)
    return case | {name: shrink(record[name] | {"source": record["source"]}, sources) for name in "ABC"}


SETS = {"ck/xdl": shrink_xdl, "ck/selectors": shrink}
