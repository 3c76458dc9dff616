"""A view of the file system in which some headers have other texts. The user's own files are not touched."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path


def make_overlay(root: Path, texts: Mapping[str, str], folders: Iterable[str]) -> None:
    """Under `root`, each absolute path leads to its text in `texts`, or else by a link to the real file.

    A header finds its neighbours before any -I folder, so a changed copy cannot simply be put first.
    `folders` are made in full too, so that a path which leaves one by `..` stays under the root.
    """
    ends = [*(Path(file).parent for file in texts), *map(Path, folders)]
    made = {folder for end in ends for folder in (end, *end.parents)}
    for folder in made:
        Path(f"{root}{folder}").mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        Path(f"{root}{file}").write_text(text, "utf-8", "replace")
    for folder in made:
        with suppress(OSError):
            for name in os.listdir(folder):
                with suppress(FileExistsError):
                    Path(f"{root}{folder}", name).symlink_to(folder / name)
