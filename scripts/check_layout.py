"""Refuses a circle of includes among files or folders. scripts/lint runs it."""

import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

SOURCES = {".c", ".cpp", ".cu", ".py"}


def used_by(path: Path) -> Iterator[Path]:
    text = path.read_text()
    if path.suffix == ".py":
        for one, several in re.findall(r"^\s*from \.(?:(\w+) import| import (.*))", text, re.M):
            yield from (path.with_name(name.strip()) for name in (one or several).split(","))
        return
    for name in re.findall(r'^#include "(.*)"', text, re.M):
        yield path.parent / name if (path.parent / name).exists() else Path("src") / name


def circles(files: list[Path], node_of: Callable[[Path], Path]) -> Iterator[str]:
    graph: dict[Path, set[Path]] = defaultdict(set)
    for path in files:
        graph[node_of(path)] |= {node_of(used) for used in used_by(path)} - {node_of(path)}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "a circle of includes: " + " <- ".join(map(str, error.args[1]))


def problems(tracked: list[Path]) -> Iterator[str]:
    code = [
        path
        for path in tracked
        if path.parts[0] in ("src", "python") and path.suffix in SOURCES | {".h"}
    ]
    yield from circles(code, lambda path: path.with_suffix(""))
    yield from circles(code, lambda path: path.parent)


def main() -> None:
    listed = subprocess.check_output(["git", "ls-files", "-z"], text=True)
    sys.exit("\n".join(problems([Path(name) for name in listed.split("\0") if name])) or None)


if __name__ == "__main__":
    main()
