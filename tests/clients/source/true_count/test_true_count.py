"""Random programs are run for real against a pool that only counts. The count lies in the range that is read.

PROGRAMS=5000 makes that many in each language, from the seed FIRST_PROGRAM on.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import require, write
from support.random_programs import Maker

from connguard.clients.source import read_application
from connguard.files.tree import Tree
from connguard.model import ranges
from connguard.model.values import Scalar

HERE = Path(__file__).parent
FIRST = int(os.environ.get("FIRST_PROGRAM", "0"))
ONCE_WRONG = (2030, 3019)  # a key that is in a cache on only one branch
SEEDS = (*range(FIRST, FIRST + int(os.environ.get("PROGRAMS", "80"))), *ONCE_WRONG)
WAYS = {
    "javascript": (["node", str(HERE / "run_programs.js")], ("node", "main.js")),
    "python": ([sys.executable, "-B", str(HERE / "run_programs.py")], ("python", "main.py")),
}


def reported(folder, files, command):
    found = read_application(Tree(folder, files), ".", {"ON": Scalar("1")}, list(map(Scalar, command)), None, None)
    return ranges.total(figure for pool in (found.pools if found else ()) for figure in (pool.size, pool.overflow))


@pytest.mark.parametrize("language", WAYS)
def test_the_true_count_lies_in_the_range(tmp_path, language):
    runner, command = WAYS[language]
    if language == "javascript":
        require("node")
    programs = {seed: Maker(seed, language).files() for seed in SEEDS}
    folders = [str(write(tmp_path / str(seed), files)) for seed, files in programs.items()]
    env = {"PATH": os.environ["PATH"], "ON": "1"}
    ran = subprocess.run(runner, input="\n".join(folders), env=env, stdout=subprocess.PIPE, text=True, check=True)
    wrong, inexact = [], []
    for (seed, files), line in zip(programs.items(), ran.stdout.splitlines(), strict=True):
        figure = reported(tmp_path / str(seed), files, command)
        inexact += [seed] * (Maker(seed, language).is_decided and not figure.is_exact and set(line.split()) != {"0"})
        # A client is taken to open at least one pool, so a run that opens none says nothing about the low end.
        if counts := [count for count in map(int, line.split()) if count and not figure.low <= count <= figure.high]:
            wrong.append(f"{tmp_path / str(seed)}: {counts[0]} is not {figure}")
    print(f"{language}: {len(programs)} programs, {len(wrong)} wrong, {len(inexact)} decided but not exact")
    assert not wrong, "\n".join(wrong)
    assert len(inexact) <= len(programs) // 12, inexact  # a third of the decided ones
