"""What orders two warps is what the PTX manual says of bar, mbarrier and its memory consistency model."""

import pytest
from support.ptx import kernel, line_of

import tilescope as ts

SHARED = ".shared .align 128 .b8 tile[4096]; .shared .align 8 .b64 full; .shared .align 4 .b32 word;"
# %r1 is the thread's word of the tile, %r2 that of thread 127 - t, %r3 its warp, and %r9 its data.
START = """mov.u32 %r4, tile; mad.lo.u32 %r1, %r0, 4, %r4; sub.u32 %r2, 127, %r0; mad.lo.u32 %r2, %r2, 4, %r4;
    shr.u32 %r3, %r0, 5; setp.eq.u32 %p0, %r0, 0; ld.global.u32 %r9, [%rd2];"""
WRITE = "\nst.shared.u32 [%r1], %r9;\n"
READ = "\nld.shared.u32 %r8, [%r2];\nst.global.u32 [%rd3], %r8;\n"
BY_LANE = "and.b32 %r5, %r0, 31; mad.lo.u32 %r1, %r5, 4, %r4; mov.u32 %r2, %r1;"
WAIT = "SPIN: mbarrier.try_wait.parity.shared.b64 %p2, [full], 0; @!%p2 bra SPIN;"
ARRIVE = "mbarrier.arrive.shared.b64 _, [full];"
NOT_CHECKED = "Races were not checked here"


def check(body):
    text = kernel(START + body, SHARED)
    return text, ts.check(text, block=128, args=["128 u32"] * 2)


def judged(body):
    """Its kinds of problem, and whether it says that races were not checked."""
    _, checked = check(body)
    return {one.kind for one in checked.problems}, any(NOT_CHECKED in one for one in checked.warnings)


def mbarrier(count):
    return f"@%p0 mbarrier.init.shared.b64 [full], {count}; bar.sync 0;"


RIGHT = {
    "a whole barrier": f"{WRITE} bar.sync 0; {READ}",
    "a named barrier of the two warps": f"""{WRITE} shr.u32 %r5, %r3, 1; xor.b32 %r5, %r5, %r3; and.b32 %r5, %r5, 1;
        bar.sync %r5, 64; {READ}""",
    "two named barriers in a row": f"""{WRITE} shr.u32 %r5, %r3, 1; bar.sync %r5, 64;
        and.b32 %r5, %r3, 1; add.u32 %r5, %r5, 2; bar.sync %r5, 64; {READ}""",
    "an mbarrier": mbarrier(128) + WRITE + ARRIVE + WAIT + READ,
    "writers that end before the barrier": f"{WRITE} setp.ge.u32 %p1, %r0, 48; @%p1 ret; bar.sync 0; {READ}",
    "atomics among themselves": "red.shared.add.u32 [word], %r9; red.global.add.u32 [%rd1], %r9;",
    "one constant from all": f"{BY_LANE} st.shared.u32 [%r1], 7; {READ}",
    "one sum from all, in two orders": """ld.global.u32 %r5, [%rd0]; ld.global.u32 %r6, [%rd0+4];
        setp.lt.u32 %p1, %r0, 64; @%p1 add.u32 %r7, %r5, %r6; @!%p1 add.u32 %r7, %r6, %r5; st.global.u32 [%rd1], %r7;""",
    "a spare word that nothing reads": "st.shared.u32 [word], %r9;",
    "a spare word that is written again": """st.shared.u32 [word], %r9; bar.sync 0; @%p0 st.shared.u32 [word], 1;
        bar.sync 0; ld.shared.u32 %r8, [word]; st.global.u32 [%rd3], %r8;""",
    "each thread's own element": "st.global.u32 [%rd2], 1; ld.global.u32 %r8, [%rd2];",
    "a flag that an atomic sets": f"""@%p0 st.shared.u32 [word], 0; bar.sync 0; setp.eq.u32 %p1, %r3, 0; @%p1 bra USE;
        {WRITE} red.release.cta.shared.add.u32 [word], 1; ret;
        USE: ld.acquire.cta.shared.u32 %r5, [word]; setp.lt.u32 %p2, %r5, 96; @%p2 bra USE; {READ}""",
}
RACING = {
    "a fence": f"{WRITE} membar.cta; {READ}",
    "an unrelated atomic": f"{WRITE} @%p0 atom.global.add.u32 %r5, [%rd0], 1; bar.warp.sync -1; {READ}",
    "a count that nothing waits for": f"""@%p0 st.shared.u32 [word], 0; bar.sync 0; {WRITE}
        atom.shared.add.u32 %r5, [word], 1; atom.shared.add.u32 %r5, [word], 1; {READ}""",
    "named barriers of other warps": f"{WRITE} shr.u32 %r5, %r3, 1; bar.sync %r5, 64; {READ}",
    "an arrival without a wait": f"{WRITE} bar.arrive 1, 128; {READ}",
    "an mbarrier that the writer skips": f"{mbarrier(32)} {WRITE} setp.eq.u32 %p1, %r3, 1; @%p1 {ARRIVE} {WAIT} {READ}",
    "a write after the arrival": mbarrier(128) + ARRIVE + WRITE + WAIT + READ,
    "clearing a sum": "@%p0 st.shared.u32 [word], 0; red.shared.add.u32 [word], %r9;",
    "reading a sum": """@%p0 st.shared.u32 [word], 0; bar.sync 0; red.shared.add.u32 [word], %r9;
        ld.shared.u32 %r8, [word]; st.global.u32 [%rd3], %r8;""",
    "no offset for the warp": BY_LANE + WRITE + READ,
    "no offset, and volatile": (BY_LANE + WRITE + READ).replace(".shared", ".volatile.shared"),
    "two writes before a barrier": f"{BY_LANE} {WRITE} bar.sync 0; {READ}",
    "two sums to one element": "add.u32 %r9, %r9, 5; and.b64 %rd3, %rd3, -5; st.global.u32 [%rd3], %r9;",
    "a reversal in place": "xor.b64 %rd4, %rd2, 508; st.global.u32 [%rd4], %r9;",
    "an update in place by all": f"""{WRITE} bar.sync 0; {BY_LANE}
        ld.shared.u32 %r9, [%r1]; add.u32 %r9, %r9, 1; {WRITE}""",
    "a write that data may skip": f"{WRITE} bar.sync 0; setp.eq.u32 %p1, %r9, 0; @%p1 bra ON; {WRITE} ON: {READ}",
    "a bulk copy over what is being read": f"""{mbarrier(1)} {WRITE} bar.sync 0; {READ}
        @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%rd0], 512, [full];""",
}
UNCHECKED = {
    "bins that data chooses": f"{WRITE} bar.sync 0; red.shared.add.u32 [%r9], 1; {READ}",
    "a barrier that data may skip": f"{WRITE} setp.eq.u32 %p1, %r9, 0; @%p1 bra ON; bar.sync 0; ON: {READ}",
    "a lock": """LOCK: atom.global.cas.b32 %r5, [%rd1], 0, 1; setp.ne.u32 %p1, %r5, 0; @%p1 bra LOCK;
        ld.shared.u32 %r8, [word]; st.shared.u32 [word], %r9;""",
}


@pytest.mark.parametrize("name", RIGHT)
def test_what_is_ordered_or_harmless_is_no_race(name):
    assert judged(RIGHT[name]) == (set(), False)


@pytest.mark.parametrize("name", RACING)
def test_what_nothing_orders_is_a_race(name):
    assert judged(RACING[name])[0] == {"race"}


@pytest.mark.parametrize("name", UNCHECKED)
def test_what_cannot_be_judged_is_named(name):
    assert judged(UNCHECKED[name]) == (set(), True)


def test_a_race_names_both_warps_and_both_lines():
    text, checked = check(RACING["named barriers of other warps"])
    (problem,) = checked.problems
    assert problem.line == line_of(text, "ld.shared")
    assert (
        f"Warp 0 reads byte 508 of tile, which warp 3 writes on line {line_of(text, 'st.shared')}"
        in problem.text
    )


@pytest.mark.parametrize(
    "body",
    [
        f"{WRITE} bar.sync 0; setp.lt.u32 %p1, %r0, 48;\n@%p1 bar.sync 0; // here\n {READ}",
        "setp.lt.u32 %p1, %r0, 48; @%p1 bar.sync 0;\n@!%p1 bar.sync 0; // here",
    ],
)
def test_a_barrier_that_only_some_threads_reach_is_a_problem(body):
    text, checked = check(body)
    assert [(one.kind, one.line) for one in checked.problems] == [("barrier", line_of(text, "// here"))]


def test_whole_warps_may_come_to_one_barrier_by_two_instructions():
    body = f"{WRITE} setp.lt.u32 %p1, %r0, 64; @%p1 bar.sync 0; @!%p1 bar.sync 0; {READ}"
    assert judged(body) == (set(), False)


@pytest.mark.parametrize(("before", "after", "expected"), [("", "@%p0", set()), ("@%p0", "", {"race"})])
def test_one_thread_may_free_a_stage_for_its_warpgroup_after_the_mma(before, after, expected):
    """CUTLASS's PipelineTmaAsync counts one arrival for each consumer warpgroup."""
    first, second = (f"{guard} {ARRIVE}" if guard else "" for guard in (before, after))
    body = f"""{mbarrier(1)} setp.ge.u32 %p1, %r0, 128; @%p1 bra PRODUCE;
        shr.u32 %r5, %r4, 4; cvt.u64.u32 %rd5, %r5; or.b64 %rd5, %rd5, 0x1000080000; {first}
        wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%r10, %r11, %r12, %r13}}, %rd5, %rd5, 0, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; {second} ret;
        PRODUCE: {WAIT} st.shared.u32 [%r1+-512], %r0;"""
    checked = ts.check(kernel(START + body, SHARED), block=160, args=["160 u32"] * 2)
    assert {one.kind for one in checked.problems} == expected and checked.products


def test_a_variable_in_global_memory_is_named():
    text = kernel("st.global.u32 [last], %r0;", ".global .align 4 .u32 last;")
    (problem,) = ts.check(text, block=64, args=["64 u32"] * 2).problems
    assert "different values to byte 0 of last" in problem.text
