"""What a lesson can ask about a view."""

import pytest

from tilescope import LayoutError
from tilescope.app.workshop import pictures
from tilescope.app.workshop.measures import MEASURES
from tilescope.app.workshop.reading import read_lesson
from tilescope.app.workshop.scene import Scene

OPERAND = (
    "tensor<16x16xf16, #ttg.dot_op<{opIdx = 0, kWidth = 2, parent = #ttg.nvidia_mma<{versionMajor = 2, "
    "versionMinor = 0, warpsPerCTA = [1, 1], instrShape = [16, 8]}>}>>"
)


def scene_of(*lines):
    text = "\n".join(["+++", "version = 1", 'title = "T"', "+++", "## Step", "```view", *lines, "```", ""])
    lesson, problems = read_lesson(text.encode(), "t.md")
    assert not problems
    return Scene(lesson.steps[0].view)


@pytest.mark.parametrize("read", [f'"{OPERAND}"', f'{{ text = "{OPERAND}" }}'])
def test_a_read_has_its_default_instruction_however_it_is_declared(read):
    """Triton loads this operand with ldmatrix, in which each lane gives the address of a 16-byte row."""
    scene = scene_of(
        'memory = "row_major"', 'shape = "16x16"', 'dtype = "f16"', 'arch = "sm_90"', f"read = {read}"
    )
    assert scene.accesses["read"].traffic.rule.name.startswith("ldmatrix")


def test_the_percentage_that_is_right_is_the_one_in_the_caption():
    """Each row of three f32 is 12 bytes of a 32-byte sector: 37.5%."""
    scene = scene_of(
        'layout = { text = "(24,1):(1,0)", shape = "8x3" }', "pitch = 64", 'dtype = "f32"', 'arch = "sm_90"'
    )
    assert MEASURES["efficiency"].read(scene) == 38
    assert "38%" in pictures.draw(scene).caption[0]


def test_a_matrix_in_tensor_memory_has_no_registers_to_count():
    with pytest.raises(LayoutError, match="is in tensor memory"):
        MEASURES["registers"].read(scene_of('layout = "tmem(accumulator, 64x64, f16)"'))
