"""The presets and their remedies, against each kernel's own arithmetic."""

import itertools
import re

import pytest

from tilescope.layouts.analysis.tmem.planner import tmem_plan
from tilescope.layouts.analysis.tmem.presets import PRESETS, origin_of

# Worked out from each kernel's offset arithmetic. The ends are excluded.
MAPS = {
    "fa4-forward": "S0 0-128 P0 64-128 S1 128-256 P1 192-256 O0 256-384 O1 384-512",
    "fa4-forward head_dim=64": "S0 0-128 P0 64-128 S1 128-256 P1 192-256 O0 256-320 O1 320-384",
    "fa4-backward head_dim=64": "S 0-128 P 0-64 dV 128-192 dP 192-320 dS 192-256 dQ 192-256 dK 320-384",
    "fa4-backward cta_group=1": "S 0-128 P 0-64 dV 128-256 dP 256-384 dS 256-320 dQ 256-384 dK 384-512",
    "fa4-backward": "S 0-128 P 0-64 dV 128-256 dP 256-384 dS 256-320 dQ 64-128 dK 384-512",
    "fa4-backward head_dim=192": "S 320-448 P 320-384 dV 0-128 dP 384-512 dS 384-448 dQ 416-512 dK 128-320",
    "cutlass-fmha": "S0 0-128 V0 0-2 P0 32-96 S1 128-256 V1 128-130 P1 160-224 O0 256-384 O1 384-512",
    "cutlass-fmha-backward": "dK 0-128 dV 128-256 dP 256-384 dQ 256-384 S 384-512 P 384-448",
    "mojo-attention head_dim=64": "S 0-128 O 128-192 P 192-256",
    "mojo-attention": "S 0-128 O 128-256 P 256-320",
    "mojo-attention head_dim=256 tile_n=64": "S 0-64 O 64-320 P 320-352",
    "mojo-attention stages=2": "S0 0-128 S1 128-256 O 256-384 P 384-448",
    "gemm tile_n=128": "acc0 0-128 acc1 128-256",
    "gemm tile_n=192": "acc0 0-192 acc1 192-384",
    "gemm tile_n=256": "acc0 0-256 acc1 256-512",
    "block-scaled-gemm": "acc0 0-256 acc1 208-464 SFA 464-480 SFB 480-512",
    "block-scaled-gemm tile_n=128": "acc0 0-128 acc1 128-256 SFA 256-272 SFB 272-288",
}


def block_scaled_end(tile_n, stages, overlap):
    scales = (128 + (256 if tile_n > 128 else 128)) // 32 * 4
    return (2 * tile_n - scales if (overlap, tile_n) == ("yes", 256) else stages * tile_n) + scales


# Where each kernel's last buffer ends, by the offsets in its source.
ENDS = {
    "fa4-forward": lambda head_dim, tile_n, stages: 2 * tile_n + stages * head_dim,
    "fa4-backward": lambda head_dim, cta_group: 512 if head_dim == 192 else 2 * 128 + 2 * head_dim,
    "cutlass-fmha": lambda head_dim, dtype: 3 * 128 + head_dim,
    "cutlass-fmha-backward": lambda head_dim: 2 * head_dim + max(128, head_dim) + 128,
    "mojo-attention": lambda head_dim, tile_m, tile_n, stages: stages * tile_n + head_dim + tile_n // 2,
    "gemm": lambda tile_n, stages: stages * tile_n,
    "block-scaled-gemm": block_scaled_end,
}


def preset(text):
    name, *settings = text.split()
    return PRESETS[name].plan(**dict(setting.split("=") for setting in settings)).to_toml()


@pytest.mark.parametrize("name", MAPS)
def test_presets_have_their_kernels_columns(name):
    report = tmem_plan(preset(name))
    assert " ".join(f"{b.name} {column}-{end}" for b, column, end in report.placed) == MAPS[name]
    assert report.fits and report.problems == []


def settings_of(name):
    parameters = PRESETS[name].parameters
    for values in itertools.product(*(parameter.choices for parameter in parameters)):
        given = dict(zip((parameter.name for parameter in parameters), values, strict=True))
        if (given.get("head_dim"), given.get("cta_group")) not in ((64, 2), (192, 1)):
            yield given


@pytest.mark.parametrize("name", PRESETS)
def test_every_setting_and_every_remedy_ends_where_the_kernel_does(name):
    for given in settings_of(name):
        plan = PRESETS[name].plan(**given)
        report = tmem_plan(plan.to_toml())
        assert report.plan == plan and not report.clashes
        assert report.columns == ENDS[name](**given), given
        for fix in report.fixes:
            if origin := origin_of(fix.plan):
                assert fix.columns == ENDS[name](**origin[1]) <= 512
            else:
                assert fix.change.startswith("Rewrite the kernel") and "stages" not in fix.change


def test_flash_attention_4_keeps_two_s_tiles_for_one_query_tile():
    report = tmem_plan(preset("fa4-forward stages=1 head_dim=256 tile_n=192"))
    assert (report.columns, report.fits, report.placed[-1].column) == (640, False, 384)


@pytest.mark.parametrize("name", PRESETS)
def test_all_but_the_plain_gemm_allocate_512_columns_however_few_they_use(name):
    report = tmem_plan(PRESETS[name].plan(**next(settings_of(name))).to_toml())
    assert (report.allocated, report.ctas_per_sm) == ((32, 16) if name == "gemm" else (512, 1))
    assert not any("halve" in warning for warning in report.warnings)


@pytest.mark.parametrize("strip", ["", "preset", "preset|column"])
def test_flash_attention_4_at_256_needs_768_and_is_offered_a_way_to_fit(strip):
    def report_at(head_dim):
        return tmem_plan(re.sub(rf"(?m)^({strip}) = .*", "", preset(f"fa4-forward head_dim={head_dim}")))

    assert report_at(128).columns == 512
    report = report_at(256)
    assert (report.columns, report.fits) == (768, False)
    assert "256 more" in report.problems[0]
    assert "stages" in report.fixes[0].change
    for fix in report.fixes:
        after = tmem_plan(fix.plan.to_toml())
        assert after.fits and not after.problems and after.columns <= fix.columns
