"""In every fixture, with its figures declared, a raise of a size that feeds a client is noticed."""

import json
import random
import re
import shlex
import shutil

import pytest
from support import FIXTURES, commit, report, require

CASES = sorted(path.parent for path in FIXTURES.glob("*/*/expected.txt"))
RAISES = 3  # in each fixture


def words(path):
    return shlex.split(path.read_text()) if path.exists() else []


def figures(scanned):
    for environment in scanned["environments"]:
        for client in environment["workloads"]:
            for link in client["connections"][:1]:
                own = {"instances": client["instances"], "pool": link["pool"], "processes": link["processes"]}
                yield from ((client["id"], key, figure) for key, figure in own.items())


def sizes(root, scanned):
    """Where a figure's own number stands on the line that it cites."""
    for _, _, figure in figures(scanned):
        if figure["origin"] == "written" and figure["low"] and (source := figure.get("source")):
            row = (root / source["file"]).read_text().split("\n")[source["line"] - 1]
            if len(found := list(re.finditer(rf"(?<![\w.]){figure['low']}(?![\w.])", row))) == 1:
                yield source["file"], source["line"], found[0].end()


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_a_declaration_hides_no_raise(case, tmp_path):
    require(*words(case / "requires.txt"))
    root = shutil.copytree(case, tmp_path / "repository", ignore=shutil.ignore_patterns("connguard.yaml"))
    scanned, chance = report(root), random.Random(case.name)
    entries = {}
    for name, key, figure in figures(scanned):
        entry = entries.setdefault(name, chance.choice([{}, {"reason": "measured"}]))
        entry[key] = max(entry.get(key, 1), figure["low"] or 1)
    commit(root, {"connguard.yaml": json.dumps({"workloads": entries})})
    found = sorted(set(sizes(root, scanned)))
    for file, line, end in chance.sample(found, min(RAISES, len(found))):
        text = (root / file).read_text()
        rows = text.split("\n")
        rows[line - 1] = f"{rows[line - 1][:end]}000{rows[line - 1][end:]}"
        (root / file).write_text("\n".join(rows))
        comparison = report(root, "--base", "HEAD", "--max-connections", "1000000000")["comparison"]
        assert comparison["status"] != "ok" or comparison["changes"], f"{file}:{line}"
        (root / file).write_text(text)
