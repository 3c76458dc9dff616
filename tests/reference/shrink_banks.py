"""The H100's bank patterns and TMA boxes, and CK's LDS descriptors."""

from .digest_tables import digest, shrink


def pattern(record, sources):
    """Addresses are counted in accesses, and '-' is an inactive lane."""
    size = record["bytes"]
    lanes = " ".join("-" if address is None else str(address // size) for address in record["addresses"])
    shrink({"source": record["source"]}, sources)
    return [record["op"], size, lanes, record["wavefronts"], round(record["cycles"])]


def memory(record, sources):
    offsets = record["offsets"]
    case = shrink({key: value for key, value in record.items() if key != "offsets"}, sources)
    return case | {"offsets_digest": digest(offsets), "last": offsets[-1][-1]}


SETS = {"h100/banks": pattern, "h100/tma": memory, "ck/lds": memory}
