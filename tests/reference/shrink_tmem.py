"""Tensor memory: CuTe's placements, loads, stores and descriptors, and Mojo's accumulator."""

from .digest_tables import digest, shrink


def placement(record, sources):
    case = shrink(
        {key: value for key, value in record.items() if key not in ("cells", "cute_layout")}, sources
    )
    return case | {"cells_digest": digest(record["cells"]), "last_cell": record["cells"][-1][-1]}


def transfer(record, sources):
    case = shrink({key: value for key, value in record.items() if key != "coords_high"}, sources)
    return case | ({"high_digest": digest(record["coords_high"])} if record["pack16"] else {})


def accumulator(record, sources):
    case = shrink(record, sources)
    for key in ("a_owner", "c_owner"):
        if key in case.get("analysis", {}):
            case["analysis"][key] = digest(case["analysis"][key])
    return case


SETS = {
    "tmem/placements": placement,
    "tmem/ldst": transfer,
    "tmem/descriptors": shrink,
    "tmem/accumulator_ts": accumulator,
}
