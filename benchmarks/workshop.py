"""A room of 100 attendees, beside a tuned Panel page that does no layout work, under the same load.

Both servers are started here, on loopback, one after the other. They and the clients share two cores.
Everyone joins at once, and then edits every 2 to 4 seconds. No two edits are alike, so no cache helps.
Then, under the same load, the presenter edits a layout on the board from Explore, in a real Chromium.
"""

import argparse
import asyncio
import contextlib
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.async_api import async_playwright
from timing import load_text, verdict
from workshop_clients import PATIENCE, Client, PanelClient, RoomClient

REPLY_SECONDS = 20  # After which a reply counts as lost.
CHECKED = 5  # One edit in so many is an answer, which is marked and stored.
BOARD_PAUSE, BOARD_VECTORS = 2, (2, 4, 8, 16)  # Seconds between edits, and what each one sets.
STEPS = [
    ("threads-and-tiles", "no-thread-has-the-tile"),
    ("mma-fragments", "the-hardware-picks-the-layout"),
    ("banks", "pad-the-rows"),
    ("block-gemm", "two-ways-to-grow"),
    ("tmem-for-attention", "two-query-tiles-in-512-columns"),
]


class Load(NamedTuple):
    join_seconds: float
    latencies: list[float]  # Sorted, in milliseconds.
    dropped: int
    lost: int
    megabytes_each: float
    cpu_ms_per_edit: float

    def percentile(self, share: float) -> float:
        return self.latencies[int(share * len(self.latencies))] if self.latencies else float("inf")

    def __str__(self) -> str:
        return (
            f"all joined in {self.join_seconds:.1f} s; {len(self.latencies)} edits, "
            f"p50 {self.percentile(0.5):.0f} ms, p95 {self.percentile(0.95):.0f} ms, "
            f"{self.cpu_ms_per_edit:.1f} ms of CPU each; {self.megabytes_each:.2f} MB a client; "
            f"{self.dropped} dropped, {self.lost} lost"
        )


@contextlib.contextmanager
def started(command: list[str], pattern: str) -> Iterator[tuple[psutil.Process, re.Match[str]]]:
    """A server, and the first line of its output that matches."""
    server = subprocess.Popen(
        [sys.executable, *command], stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        yield (
            psutil.Process(server.pid),
            next(filter(None, (re.search(pattern, line) for line in server.stdout))),
        )
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def usage(server: psutil.Process) -> tuple[float, float]:
    """Megabytes (proportional set size) and CPU seconds, of the server with all its children."""
    family = [server, *server.children(recursive=True)]
    return sum(p.memory_full_info().pss for p in family) / 2**20, sum(sum(p.cpu_times()[:2]) for p in family)


def layout_text(serial: str) -> str:
    """A 128x128 tile on 256 threads, in source with symbols."""
    vector = random.Random(serial).choice((2, 4, 8))
    return f"// {serial}\n" + load_text(128).replace("K1 = 8", f"K1 = {vector}")


async def work(client: Client, number: int, seconds: float) -> list[float | None]:
    """The latency of each edit, or None if it got no good reply. Both servers get the same schedule."""
    chance, latencies = random.Random(number), []
    start, due = time.perf_counter(), chance.uniform(0, 3)
    while due < seconds:
        await asyncio.sleep(start + due - time.perf_counter())
        text, sent = layout_text(f"{number} {due}"), time.perf_counter()
        try:
            await asyncio.wait_for(client.edit(text, not chance.randrange(CHECKED)), REPLY_SECONDS)
            latencies.append(1000 * (time.perf_counter() - sent))
        except Exception as error:
            print(f"client {number}: {error!r}", file=sys.stderr)
            return [*latencies, None]
        due += chance.uniform(2, 4)
    return latencies


async def warm_up(make: Callable[[], Client]) -> None:
    """So that neither server is charged for its imports, as a presenter arrives before the room does."""

    async def visit(number: int) -> None:
        client = make()
        await client.join()
        for turn in range(4):
            await client.edit(layout_text(f"warm {number} {turn}"), False)
        client.socket.close()

    await asyncio.wait_for(asyncio.gather(*map(visit, range(8))), PATIENCE)


async def settled(server: psutil.Process) -> None:
    """Wait, for a minute at most, until a server has finished starting up."""
    for _ in range(60):
        before = usage(server)[1]
        await asyncio.sleep(1)
        if usage(server)[1] - before < 0.03:
            return


async def load(server: psutil.Process, clients: list[Client], seconds: float, beside=None) -> Load:
    memory, start = usage(server)[0], time.perf_counter()
    joins = [asyncio.wait_for(client.join(), PATIENCE) for client in clients]
    failures = await asyncio.gather(*joins, return_exceptions=True)
    join_seconds, cpu = time.perf_counter() - start, usage(server)[1]
    present = [client for client, failure in zip(clients, failures, strict=True) if failure is None]
    working = [work(client, number, seconds) for number, client in enumerate(present)]
    results = await asyncio.gather(*working, *([beside()] if beside else []))
    edits = [latency for result in results[: len(present)] for latency in result]
    memory_after, cpu_after = usage(server)
    return Load(
        join_seconds,
        sorted(latency for latency in edits if latency is not None),
        len(clients) - sum(not client.dropped for client in present),
        edits.count(None),
        (memory_after - memory) / len(clients),
        1000 * (cpu_after - cpu) / max(len(edits), 1),
    )


async def peer(count: int, seconds: float, processes: int) -> Load:
    with started([str(Path(__file__).with_name("tuned_panel.py")), str(processes)], r"http\S+") as (
        server,
        found,
    ):
        await warm_up(lambda: PanelClient(found[0]))
        await settled(server)
        return await load(server, [PanelClient(found[0]) for _ in range(count)], seconds)


async def board_delays(base: str, presenter_link: str, attendees: list[RoomClient]) -> list[float]:
    """For each edit, the seconds from the presenter's keystroke until the last follower has its picture."""
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page()
        page.set_default_timeout(1000 * PATIENCE)
        await page.goto(presenter_link)
        await page.locator(".player[data-place]").wait_for()
        await page.goto(base)
        await page.locator(".stage[data-view]").first.wait_for()
        for name in ("Send to room", "Send"):
            await page.get_by_role("button", name=name, exact=True).click()
        await page.get_by_text("Live · Stop").wait_for()
        await page.locator(".ace_content").first.click()

        async def edit(vector: int) -> float:
            await asyncio.sleep(BOARD_PAUSE)
            await page.keyboard.press("Control+a")
            known, start = set(attendees[0].boards), time.perf_counter()
            await page.keyboard.insert_text(load_text(128).replace("K1 = 8", f"K1 = {vector}"))
            while time.perf_counter() < start + REPLY_SECONDS:
                await asyncio.sleep(0.05)
                for finding in attendees[0].boards.keys() - known:
                    if all(finding in one.boards for one in attendees):
                        return max(one.boards[finding] for one in attendees) - start
            return float("inf")

        seconds = (BOARD_PAUSE + 1) * len(BOARD_VECTORS)
        working = asyncio.gather(*(work(one, -1 - number, seconds) for number, one in enumerate(attendees)))
        delays = [await edit(vector) for vector in BOARD_VECTORS]
        await working
        await browser.close()
    return delays


async def room(count: int, seconds: float, processes: int, rooms: Path) -> tuple[Load, float, float, int]:
    """Also the slowest step and board edit, and how many acknowledged answers are not stored."""
    options = f"--address 127.0.0.1 --port 0 --no-browser --processes {processes}".split()
    command = ["-m", "tilescope", "workshop", *options, "--rooms", str(rooms)]
    with started(command, r"(http\S+/)present/(\w+)#(\S+)") as (server, found):
        base, code, secret = found.groups()
        presenter, steered = RoomClient(base, code, secret), {}
        await asyncio.wait_for(presenter.join(), PATIENCE)
        await presenter.ask("steer", lesson="reading-a-ck-encoding", step="cut-each-dimension-into-digits")
        await warm_up(lambda: RoomClient(base, code))
        await settled(server)

        async def present() -> None:
            for lesson, step in STEPS:
                await asyncio.sleep(seconds / (len(STEPS) + 1))
                steered[step] = time.perf_counter()
                await asyncio.wait_for(
                    presenter.ask("steer", lesson=lesson, step=step, by=step), REPLY_SECONDS
                )
            await asyncio.sleep(1)

        attendees = [RoomClient(base, code) for _ in range(count)]
        result = await load(server, attendees, seconds, present)
        delays = [
            one.arrivals.get(step, float("inf")) - at for one in attendees for step, at in steered.items()
        ]
        edits = await board_delays(base, found[0], attendees)
    with contextlib.closing(sqlite3.connect(rooms)) as database:
        stored = database.execute("SELECT count(*) FROM answers").fetchone()[0]
    return result, max(delays), max(edits), sum(one.acknowledged for one in attendees) - stored


def main(count: int = 100, seconds: float = 30, processes: int = 1) -> bool:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as folder:
        ours, slowest_step, slowest_edit, unstored = asyncio.run(
            room(count, seconds, processes, Path(folder, "rooms.sqlite"))
        )
    theirs = asyncio.run(peer(count, seconds, 2))
    print(f"     {count} attendees: {ours}\n     the tuned page, 2 processes: {theirs}")
    joining, waiting = (
        ours.join_seconds / theirs.join_seconds,
        ours.percentile(0.95) / theirs.percentile(0.95),
    )
    return all(
        [
            verdict(
                not (ours.dropped or ours.lost or unstored), "no client dropped; no reply or answer lost"
            ),
            verdict(ours.megabytes_each < 5, f"memory: {ours.megabytes_each:.2f} MB an attendee (target 5)"),
            verdict(joining <= 2, f"time for all to join: {joining:.2f}x the tuned page's (target 2x)"),
            verdict(waiting <= 2, f"p95 of an edit: {waiting:.2f}x the tuned page's (target 2x)"),
            verdict(slowest_step <= 1, f"a step reached everyone in at most {slowest_step:.2f} s (target 1)"),
            verdict(
                slowest_edit <= 1, f"an edit of the board did in at most {slowest_edit:.2f} s (target 1)"
            ),
            verdict(
                not (theirs.dropped or theirs.lost), "the peer served all its clients, so the ratios hold"
            ),
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attendees", type=int, choices=range(1, 501), metavar="1..500", default=100)
    parser.add_argument("--seconds", type=int, choices=range(3, 301), metavar="3..300", default=30)
    parser.add_argument("--processes", type=int, choices=range(1, 9), metavar="1..8", default=1)
    given = parser.parse_args()
    sys.exit(not main(given.attendees, given.seconds, given.processes))
