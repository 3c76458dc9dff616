"""Branches, loops, calls and waits. Each expected count follows from which lanes of a warp run together."""

import pytest
from support.ptx import kernel, line_of

import tilescope as ts
from tilescope.layouts.tracing import scheduler

TILE = ".shared .align 16 .b8 tile[8192];"
COPY = "ld.global.u32 %r9, [%rd2];\nst.global.u32 [%rd3], %r9;"
WORD = "mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 4, %r1;"
BARRIER = ".shared .align 8 .b64 full;"


def check(body, before=TILE, block=64, **options):
    text = kernel(body, before)
    return text, ts.check(text, block=block, args=[f"1x{block} u32"] * 2, **options)


def at(text, checked, words):
    (access,) = (one for one in checked.accesses if one.line == line_of(text, words))
    return access


def test_lanes_meet_again_after_a_branch_whose_arm_is_written_last():
    text, checked = check(f"""{WORD} and.b32 %r2, %r0, 1; setp.eq.u32 %p1, %r2, 0; @%p1 bra EVEN;
        st.shared.u32 [%r1], 1;
        JOIN: st.shared.u32 [%r1+1024], 3;
        ret;
        EVEN: st.shared.u32 [%r1], 2;
        bra JOIN;""")
    assert [at(text, checked, words).executed for words in ("], 1;", "], 2;", "], 3;")] == [2, 2, 2]


def test_lanes_that_skip_the_rest_of_a_round_wait_for_the_others():
    text, checked = check(f"""{WORD} mov.u32 %r2, 0; and.b32 %r3, %r0, 3;
        TOP: st.shared.u32 [%r1], 1;
        add.u32 %r2, %r2, 1; setp.ge.u32 %p1, %r2, 5; @%p1 bra OUT;
        setp.eq.u32 %p2, %r2, %r3; @%p2 bra TOP;
        st.shared.u32 [%r1], 2;
        bra TOP;
        OUT: st.shared.u32 [%r1], 3;""")
    assert [at(text, checked, f"], {n};").executed for n in (1, 2, 3)] == [10, 8, 2]


def test_a_loop_runs_as_often_as_its_longest_lane():
    text, checked = check(f"""{WORD} mov.u32 %r2, 0;
        TOP: st.shared.u32 [%r1], 1;
        add.u32 %r2, %r2, 1; setp.le.u32 %p1, %r2, %r0; @%p1 bra TOP;""")
    assert at(text, checked, "], 1;").executed == 32 + 64


def test_a_copy_under_a_branch_on_data_is_listed_without_a_count():
    text, checked = check(f"""{WORD} ld.global.u32 %r2, [%rd2]; setp.eq.u32 %p1, %r2, 0; @%p1 bra END;
        cp.async.ca.shared.global [%r1], [%rd2], 4;
        END: ret;""")
    copy = at(text, checked, "cp.async")
    assert (copy.space, copy.direction, copy.lane_bytes, copy.wavefronts) == ("shared", "store", 4, None)


def test_a_jump_table_sends_each_thread_to_its_case():
    text, checked = (
        check(f"""{WORD} shr.u32 %r2, %r0, 4; cases: .branchtargets A, B, B, B; brx.idx %r2, cases;
        A: st.shared.u32 [%r1], 1;
        ret;
        B: st.shared.u32 [%r1], 2;""")
    )
    assert [at(text, checked, f"], {n};").executed for n in (1, 2)] == [1, 2]


def test_data_is_followed_through_a_call_the_stack_and_a_generic_address():
    callee = """.func (.param .b32 result) through(.param .b32 value, .param .b64 place) {
        .reg .b32 %r<2>; .reg .b64 %rd<3>; .local .align 4 .b8 stack[8];
        ld.param.b32 %r0, [value]; ld.param.b64 %rd0, [place];
        st.local.u32 [stack+4], %r0; mov.u64 %rd1, stack; cvta.local.u64 %rd1, %rd1; ld.u32 %r1, [%rd1+4];
        st.u32 [%rd0], %r1;
        ld.u32 %r0, [%rd0]; st.param.b32 [result], %r0; ret; }"""
    text, checked = check(
        f"""{WORD} cvt.u64.u32 %rd4, %r1; cvta.shared.u64 %rd4, %rd4; ld.global.u32 %r2, [%rd2];
        {{ .param .b32 a; .param .b64 b; .param .b32 c; st.param.b32 [a], %r2; st.param.b64 [b], %rd4;
        call.uni (c), through, (a, b); ld.param.b32 %r3, [c]; }}
        st.global.u32 [%rd3], %r3;""",
        TILE + callee,
    )
    assert checked.computes == "copy"
    assert at(text, checked, "st.u32 [%rd0]").space == "shared"


def test_inline_assembly_may_use_one_label_many_times():
    loop = "{ .reg .pred p; .reg .b32 n; mov.b32 n, 0; again: add.u32 n, n, 1; add.u32 %r2, %r2, 4; setp.lt.u32 p, n, 4; @p bra again; }"
    text, checked = check(
        f"mov.u32 %r2, 0; {loop} {loop} mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, %r2, %r1;\nst.shared.u32 [%r1], 1;"
    )
    assert at(text, checked, "], 1;").ways == 8  # A stride of 32 bytes.


@pytest.mark.parametrize(
    ("wait", "signal"),
    [
        ("bar.sync 1, 64;", "bar.arrive 1, 64;"),
        (
            "SPIN: mbarrier.try_wait.parity.shared.b64 %p2, [full], 0; @!%p2 bra SPIN;",
            "mbarrier.arrive.shared.b64 _, [full];",
        ),
        (
            "SPIN: ld.volatile.shared.u32 %r5, [tile+4096]; setp.eq.u32 %p2, %r5, 0; @%p2 bra SPIN;",
            "st.volatile.shared.u32 [tile+4096], 1;",
        ),
    ],
)
def test_a_consumer_that_comes_first_waits_for_its_producer(wait, signal):
    text = kernel(
        f"""{WORD} st.shared.u32 [tile+4096], 0; setp.eq.u32 %p3, %r0, 0; @%p3 mbarrier.init.shared.b64 [full], 32;
        bar.sync 0; setp.ge.u32 %p1, %r0, 32; @%p1 bra PRODUCE;
        {wait} ld.shared.u32 %r2, [%r1+128]; st.global.u32 [%rd3], %r2; ret;
        PRODUCE: ld.global.u32 %r2, [%rd2+-128]; st.shared.u32 [%r1], %r2; {signal}""",
        TILE + BARRIER,
    )
    checked = ts.check(text, block=64, args=["1x32 u32"] * 2)
    assert (checked.computes, checked.problems) == ("copy", [])


@pytest.mark.parametrize(
    ("stuck", "kind"),
    [
        ("bar.sync 1, 128; // here", "deadlock"),
        ("SPIN: mbarrier.try_wait.parity.shared.b64 %p2, [full], 0; // here\n@!%p2 bra SPIN;", "deadlock"),
        ("SPIN: bra SPIN; // here", "unfinished"),
        (
            "mov.u32 %r5, 1; SPIN: add.u32 %r5, %r5, 2; setp.ne.u32 %p2, %r5, 0; @%p2 bra SPIN; // here",
            "unfinished",
        ),
        ("trap; // here", "trap"),
        ("ld.shared.v2.u32 {%r5, %r6}, [%r1]; // here", "misaligned"),
        ("ld.shared.u32 %r5, [%r1+-4096]; // here", "out of bounds"),
    ],
)
def test_a_kernel_that_cannot_end_is_stopped_at_its_line_and_keeps_its_counts(stuck, kind, monkeypatch):
    monkeypatch.setattr(scheduler, "MOST_INSTRUCTIONS", 2000)
    body = f"{WORD} mbarrier.init.shared.b64 [full], 2;\nst.shared.u32 [%r1], 1;\n{stuck}\n{COPY}"
    text, checked = check(body, TILE + BARRIER)
    assert [(one.kind, one.line) for one in checked.problems] == [(kind, line_of(text, "// here"))]
    assert (at(text, checked, "], 1;").wavefronts, checked.computes) == (2, None)


@pytest.mark.parametrize(
    "unread",
    [
        "frobnicate.b32 %r5, %r0;",
        "add.sideways.s32 %r5, %r0, 1;",
        "mov.u32 %r5, %nowhere;",
        "call.uni elsewhere;",
    ],
)
def test_what_is_not_understood_stops_the_trace_and_is_named(unread):
    text, checked = check(f"{WORD}\nst.shared.u32 [%r1], 1;\n{unread}\n{COPY}")
    assert checked.warnings[0].startswith(f"line {line_of(text, unread)}: Tracing stopped here")
    assert (len(checked.accesses), checked.computes, checked.problems) == (1, None, [])


@pytest.mark.parametrize(
    "maybe", ["@%p1 st.shared.u32 [%r1], 1;", "@%p1 bra ON;\nst.shared.u32 [%r1], 1;\nON:"]
)
def test_an_access_that_data_may_skip_has_no_count_and_the_rest_is_counted(maybe):
    text, checked = (
        check(f"""{WORD} ld.global.u32 %r2, [%rd2]; st.shared.u32 [%r1], %r2; setp.eq.u32 %p1, %r2, 0;
        {maybe}
        ld.shared.u32 %r3, [%r1];
        st.global.u32 [%rd3], %r3;""")
    )
    assert at(text, checked, "], 1;").wavefronts is None
    assert (at(text, checked, "ld.shared").wavefronts, checked.computes, checked.problems) == (2, None, [])


def test_a_register_that_data_may_change_gives_no_address():
    text, checked = check(f"""{WORD} ld.global.u32 %r2, [%rd2]; setp.eq.u32 %p1, %r2, 0; @%p1 bra ON;
        add.u32 %r1, %r1, %r1;
        ON: st.shared.u32 [%r1], 1;""")
    assert at(text, checked, "], 1;").wavefronts is None


def test_a_store_to_an_unknown_address_may_have_hit_anything():
    _, checked = check(f"""{WORD} ld.global.u32 %r2, [%rd2]; st.shared.u32 [%r1], %r2; st.shared.u32 [%r2], 0;
        ld.shared.u32 %r3, [%r1]; st.global.u32 [%rd3], %r3;""")
    assert checked.computes is None


def test_wmma_is_named_and_the_rest_is_counted():
    text, checked = check(f"""{WORD}
        st.shared.u32 [%r1], 1;
        bar.sync 0;
        wmma.load.a.sync.aligned.row.m16n16k16.shared.bf16 {{%r4, %r5, %r6, %r7}}, [tile], 16;
        st.global.u32 [%rd3], %r4;""")
    assert "wmma.load" in checked.warnings[0] and at(text, checked, "wmma").wavefronts is None
    assert (at(text, checked, "], 1;").wavefronts, checked.computes) == (2, None)


def test_global_memory_gives_back_what_was_stored():
    _, checked = check(
        f"{COPY} ld.global.u32 %r4, [%rd3]; st.global.u32 [%rd3], 0; st.global.u32 [%rd3], %r4;"
    )
    assert checked.computes == "copy"


def test_another_block_of_the_grid_can_be_named():
    text = kernel(
        """mov.u32 %r1, %ctaid.y; mad.wide.u32 %rd2, %r1, 128, %rd2; mad.wide.u32 %rd3, %r1, 128, %rd3;"""
        + COPY
    )
    checked = ts.check(text, block=32, args=["4x32 f32"] * 2, index=(0, 3))
    assert (checked.computes, str(checked.accesses[0].worst.window)) == ("copy", "in[3, 0-31]")


def test_it_is_not_known_which_of_two_writes_to_one_address_wins():
    _, checked = check("ld.global.u32 %r2, [%rd2]; or.b64 %rd3, %rd3, 4; st.global.u32 [%rd3], %r2;")
    assert checked.computes is None
