"""Small CK sources, and short ways to ask what `parse` makes of a text."""

import pytest

import tilescope as ts


def sequence(row):
    return f"sequence<{', '.join(map(str, row))}>"


def encoding(rs, hs, p_majors, p_minors, y_majors, y_minors):
    tuples = (f"tuple<{', '.join(map(sequence, rows))}>" for rows in (hs, p_majors, p_minors))
    return f"tile_distribution_encoding<{', '.join([sequence(rs), *tuples, sequence(y_majors), sequence(y_minors)])}>"


def holding(expression):
    """An encoding of one warp, in which each lane holds `expression` values."""
    return encoding([], [[64, expression]], [[1]], [[0]], [1], [1])


def value_of(expression, before="", **options):
    return ts.parse(f"{before}\nusing Probe = {holding(expression)};", pick="Probe", **options).values


def needs(text, **options):
    with pytest.raises(ts.MissingSymbols) as raised:
        ts.parse(text, **options)
    return set(raised.value.names)


def refusal(text, **options):
    with pytest.raises(ts.LayoutError) as raised:
        ts.parse(text, **options)
    assert not isinstance(raised.value, ts.MissingSymbols), raised.value
    return raised.value


# 128 x 64 over 256 threads: H lists (4, 4, 8) and (8, 8), the warp on the middle 4, the lane on (8, 8).
LOAD = encoding([], [[4, 4, 8], [8, 8]], [[1], [1, 2]], [[1], [2, 0]], [1, 2], [0, 1])
LOAD_SOURCE = """template <typename Problem>
CK_TILE_HOST_DEVICE static constexpr auto MakeLoad()
{
    using Element = remove_cvref_t<typename Problem::ADataType>;
    constexpr index_t Run   = 16 / sizeof(Element);
    constexpr index_t Wide  = Problem::kK / Run;
    constexpr index_t Deep  = get_warp_size() / Wide; // rows that a warp reads at once
    constexpr index_t Warps = Problem::kBlockSize / get_warp_size();
    constexpr index_t Trips = Problem::kM / (Deep * Warps);
    static_assert(Trips * Warps * Deep == Problem::kM, "rows are left over");
    return make_static_tile_distribution(
        tile_distribution_encoding<sequence<1>,
                                   tuple<sequence<Trips, Warps, Deep>, sequence<Wide, Run>>,
                                   tuple<sequence<1>, sequence<1, 2>>,
                                   tuple<sequence<1>, sequence<2, 0>>,
                                   sequence<1, 2>,
                                   sequence<0, 1>>{});
}
"""
LOAD_NAMES = {
    "Problem::kM": 128,
    "Problem::kK": 64,
    "Problem::kBlockSize": 256,
    "Problem::ADataType": "half_t",
}


# Sixteen lanes go down the rows and take 16 bytes each. A row of 64 halves is all 32 banks, so they collide.
HEADER = f"#pragma once\n{LOAD_SOURCE}\nusing Read = {encoding([], [[16], [4, 8]], [[2, 1]], [[0, 0]], [2], [1])};\n"
