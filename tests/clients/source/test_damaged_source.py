"""Whatever is done to a source file, the scan ends in a report, and no variable's value is in it."""

import random

import pytest
from support import FIXTURES, run, write

CASE = FIXTURES / "source" / "seven-services"
SOURCES = sorted(
    path.relative_to(CASE).as_posix()
    for path in CASE.glob("services/**/*.*")
    if path.suffix in (".ts", ".py", ".go", ".java", ".yml", ".exs", ".properties")
)
NOISE = ["", "", "(", ")", "{", "}", "[", "]", ",", "=", ":", '"', "\n", "...", "*", "&", "${", "<%", "%>", " as "]


@pytest.mark.parametrize("name", SOURCES)
def test_damage(tmp_path, name):
    files = {path.relative_to(CASE).as_posix(): path.read_bytes() for path in CASE.rglob("*") if path.is_file()}
    write(tmp_path, files)
    chance = random.Random(name)
    for _ in range(15):
        text = files[name].decode()
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(NOISE) + text[at + chance.choice((0, 1, 2, 8)) :]
        write(tmp_path, {name: text.encode()})
        done = run(tmp_path, "scan", "k8s", "--verbose")
        assert done.exit_code in (0, 1, 3), text
        assert "hunter2" not in done.output
