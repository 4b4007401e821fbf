"""Prints the tables of docs/performance.md, and for each ratio its goal."""

import argparse
import os
import platform
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import commands, goals
from benchmarks.peers import VERSIONS, Peers
from benchmarks.workshop import Workshop


def print_table(headings: goals.Row, rows: Iterable[goals.Row]) -> None:
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tree", nargs="?", type=Path, help="a folder of Terraform or manifests; it is copied")
    parser.add_argument("--peers", type=Path, default=Path("build/peers"), help="where the peers are installed")
    options = parser.parse_args()
    if options.tree and not options.tree.is_dir():
        parser.error(f"{options.tree} is not a folder")
    with TemporaryDirectory(prefix="connguard-bench-") as folder:
        workshop = Workshop(Path(folder))
        peers = Peers(workshop, options.peers.resolve())
        versions = ", ".join(f"{name} {version}" for name, version in VERSIONS.items())
        print(f"Python {platform.python_version()} on {os.cpu_count()} {platform.machine()} cores; {versions}.")
        print_table(goals.HEADINGS, goals.rows(workshop, peers, options.tree and options.tree.resolve()))
        print_table(commands.HEADINGS, commands.rows(workshop))


main()
