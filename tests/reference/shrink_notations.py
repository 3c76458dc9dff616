"""CuTe's and Triton's cases: every text, with digests of its tables."""

from reference.digest_tables import digest, shrink

_TEXTS = ("text", "text_3_2", "cpp", "cpp_expr", "tensor_text")


def _case(record, sources):
    kept = {
        key: record[key]
        for key in ("id", "kind", "source", "shape", "lanes", "ctas", "coords")
        if key in record
    }
    case = shrink(kept, sources)
    case["texts"] = [record[key] for key in _TEXTS if record.get(key)]
    if "offsets" in record:
        case["offsets_digest"] = digest(record["offsets"])
    for name, operand in record.get("operands", {}).items():
        case.setdefault("operands", {})[name] = [operand["shape"], digest(operand["coords"])]
    return case


SETS = {"nvidia/cute": _case, "nvidia/triton": _case}
