"""The instructions' maps, each as its input and a digest in the form that tilescope gives it."""

import json

import numpy as np

from .digest_tables import digest


def _case(record, sources, coords, **kept):
    """A lane that holds nothing has -1 in every slot."""
    full = next(row for row in coords if row)
    coords = [row or np.full(np.shape(full), -1).tolist() for row in coords]
    source = sources.setdefault(json.dumps(record["source"], sort_keys=True), len(sources))
    case = {"name": record["instruction"], "operand": record.get("operand"), **kept}
    return case | {"coords": digest(coords), "source": source}


def amd_map(record, sources):
    modifiers = record.get("modifiers") or ({"format": record["format"]} if "format" in record else None)
    kept = {key: record[key] for key in ("arch", "wave", "shape", "dims")} | {
        "slots": digest(record["slots"])
    }
    if modifiers:
        kept["modifiers"] = modifiers
    if "builtin" in record:
        kept["builtin"] = record["builtin"]["name"]
    if "src_lane" in record:
        kept |= {"src_lane": digest(record["src_lane"]), "abs": record["abs"]}
        kept |= {"negated": "".join("-" if negated else "+" for negated in record["negated"])}
        kept |= {"disputed": not record.get("isa_guide_agrees", True)}
    return _case(record, sources, record["coords"], **kept)


def amd_instruction(record, sources):
    case = {key: record[key] for key in ("arch", "M", "N", "K", "blocks", "sparse", "cycles", "flops", "gfx")}
    case |= {key: record[key] for key in ("types", "registers")}
    case["modifier_values"] = {wave: digest(values) for wave, values in record["modifier_values"].items()}
    case["builtin"] = {wave: builtin["name"] for wave, builtin in record["builtin"].items()}
    source = sources.setdefault(json.dumps(record["source"], sort_keys=True), len(sources))
    return {"name": record["instruction"], **case, "source": source}


def nvidia_map(record, sources):
    """An sm_70 table is the first of the warp's four products, on the lanes that it names."""
    kept = {"cute": record["cute_name"], "arch": record["arch"], "bits": record["element_bits"]}
    kept["shape"] = record.get("packed_shape", record["shape"])
    kept |= {key: record[key] for key in ("lanes", "address_lanes") if key in record}
    return _case(record, sources, record.get("packed_coords", record["coords"]), **kept)


def h100_map(record, sources):
    coords, kept = record["coords"], {}
    if "product" in record:
        coords = [[[block, *at] for at in row] for block, row in zip(record["product"], coords, strict=True)]
    if "metadata" in record:
        tables = record["metadata"]
        kept["metadata"] = [
            digest([[at or [-1, -1] for at in row or [None] * 8] for row in table])
            for table in (tables.values() if isinstance(tables, dict) else tables)
        ]
    return _case(record, sources, coords, **kept)


SETS = {
    "amd/fragments": amd_map,
    "amd/modifiers": amd_map,
    "amd/cdna4": amd_map,
    "amd/instructions": amd_instruction,
    "nvidia/fragments": nvidia_map,
    "nvidia/copies": nvidia_map,
    "h100/fragments": h100_map,
}
