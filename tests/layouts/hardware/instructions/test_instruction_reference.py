"""Every instruction's maps against AMD's calculator, the compilers, CuTe's atoms and an H100."""

from itertools import product

import numpy as np
import pytest
from reference.digest_tables import cases, digest

import tilescope as ts
from tilescope.layouts.core.dtypes import dtype_named
from tilescope.layouts.hardware.instructions.catalogue import instructions
from tilescope.layouts.hardware.instructions.lookup import find
from tilescope.layouts.hardware.instructions.sheet import cycles_of

# By wave size. The calculator's instructions list theirs once; each CDNA4 case has its own.
BUILTINS = {(case["arch"], case["name"]): case["builtin"] for case in cases("amd/instructions")}


def each(name, check):
    """One test for a whole set, which names every case that fails."""
    failed = []
    for case in cases(name):
        try:
            check(case)
        except (AssertionError, ts.LayoutError) as error:
            failed.append(f"{case.get('arch', '')} {case['name']} {case.get('operand', '')}: {error}")
    assert cases(name)
    assert not failed, f"{len(failed)} cases differ:\n" + "\n".join(failed[:10])


def check_amd_map(case):
    options = {key: case.get(key) for key in ("operand", "arch", "wave", "modifiers")}
    layout = ts.parse(case["name"], **options)
    assert (list(layout.shape), list(layout.dims)) == (case["shape"], case["dims"])
    assert (digest(layout.coords), digest(layout.slots)) == (case["coords"], case["slots"])
    instruction = find(case["name"], case["arch"], case["wave"])
    builtin = case.get("builtin") or BUILTINS[case["arch"], case["name"]][str(case["wave"])]
    assert instruction.builtin == builtin
    if "src_lane" in case:
        fragment = instruction.fragment(case["operand"], case["modifiers"])
        signs = fragment.signs or ("x",) * layout.values
        assert digest(np.where(fragment.active, fragment.sources, None)) == case["src_lane"]
        assert "".join("-" if sign[0] == "-" else "+" for sign in signs) == case["negated"]
        assert ("|" in signs[0]) == case["abs"]
        assert layout.evidence.startswith("disputed") == case["disputed"]


@pytest.mark.parametrize("name", ["amd/fragments", "amd/modifiers", "amd/cdna4"])
def test_amd_maps(name):
    each(name, check_amd_map)


def accepted(instruction, **modifiers):
    try:
        instruction.fragment("A", modifiers)
    except ts.LayoutError:
        return False
    return True


def accepted_values(instruction):
    def alone(name):
        return [value for value in range(9) if accepted(instruction, **{name: value})]

    if instruction.family in ("wmma", "swmmac"):
        return {name: alone(name) for name in ("opsel", "neg", "neg_hi")}
    pairs = [[c, a] for c, a in product(range(6), range(17)) if accepted(instruction, cbsz=c, abid=a)]
    return {"cbsz_abid": pairs, "blgp": alone("blgp")}


def check_amd_instruction(case):
    for wave, registers in case["registers"].items():
        found = find(case["name"], case["arch"], int(wave))
        facts = (found.name, found.m, found.n, found.k, found.blocks, found.sparse, found.cycles, found.flops)
        assert facts == tuple(
            case[key] for key in ("name", "M", "N", "K", "blocks", "sparse", "cycles", "flops")
        )
        assert set(case["gfx"]) == set(found.targets)
        assert {operand: found.registers(operand) for operand in registers} == registers
        for operand, name in case["types"].items():
            ours = getattr(found, operand.lower()).replace("tf32", "f32")  # As the calculator prints xf32.
            assert ours == str(dtype_named(name) or name)
        assert found.builtin == case["builtin"][wave]
        assert find(found.builtin, case["arch"]) == found
        assert digest(accepted_values(found)) == case["modifier_values"][wave]


def test_amd_cycles_registers_builtins_and_legal_modifiers():
    each("amd/instructions", check_amd_instruction)


def test_the_calculators_generations_have_no_other_instructions():
    theirs = {(case["arch"], case["name"]) for case in cases("amd/instructions")}
    generations = {generation for generation, _ in theirs}
    assert {(one.generation, one.name) for one in instructions() if one.generation in generations} == theirs


@pytest.mark.parametrize(
    ("name", "modifiers", "passes"),
    [
        ("v_mfma_f32_16x16x32_f16", {}, 4),
        ("v_mfma_f32_32x32x16_bf16", {}, 8),
        ("v_mfma_f64_16x16x4_f64", {}, 16),
        ("v_mfma_f64_4x4x4_4b_f64", {}, 4),
        ("v_smfmac_f32_32x32x64_fp8_fp8", {}, 8),
        ("v_mfma_f32_16x16x128_f8f6f4", {"cbsz": 4}, 8),
        ("v_mfma_f32_16x16x128_f8f6f4", {"cbsz": 4, "blgp": 2}, 4),
        ("v_mfma_scale_f32_32x32x64_f8f6f4", {}, 16),
    ],
)
def test_gfx950_takes_four_cycles_for_each_pass_in_llvms_scheduling_model(name, modifiers, passes):
    assert cycles_of(find(name, "gfx950"), modifiers) == 4 * passes


def check_cute_map(case):
    for name in (case["name"], case["cute"]):
        layout = ts.parse(name, operand=case["operand"], arch=case["arch"])
        coords, shape = layout.coords, layout.shape
        if "lanes" in case:
            assert not coords[case["lanes"], :, 0].any()
            coords, shape = coords[case["lanes"], :, 1:], shape[1:]
        assert (list(shape), digest(coords)) == (case["shape"], case["coords"])
        fragment = find(name).fragment(case["operand"])
        assert fragment.bits / fragment.sharing == case["bits"]
        assert fragment.evidence.startswith("matches the vendor's code")
    for matrix, lanes in enumerate(case.get("address_lanes", ())):
        addresses = ts.parse(case["name"], operand="address")
        assert [[owner.lane for owner in addresses.owners((matrix, row))] for row in range(8)] == [
            [lane] for lane in lanes
        ]


@pytest.mark.parametrize("name", ["nvidia/fragments", "nvidia/copies"])
def test_cute_atoms_by_ptx_and_by_their_own_names(name):
    each(name, check_cute_map)


def check_measured_map(case):
    assert digest(ts.parse(case["name"], operand=case["operand"], arch="H100").coords) == case["coords"]
    for selector, expected in enumerate(case.get("metadata", ())):
        index = ts.parse(case["name"], operand="index", modifiers={"selector": selector})
        assert digest(index.coords[:, ::4] // np.array([1, 4])) == expected


def test_maps_measured_on_an_h100():
    each("h100/fragments", check_measured_map)
