"""What the README and docs/ show has to work."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import run

from connguard import config

PROJECT = Path(__file__).parents[2]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
CONFIG_KEYS = ("databases:", "workloads:", "poolers:", "environments:", "exclude:", "mute:")


def blocks(language):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))
    ]


@pytest.mark.parametrize("text", [block for block in blocks("yaml") if block.values[0].startswith(CONFIG_KEYS)])
def test_a_config_is_valid(text):
    assert config.parse(text, "connguard.yaml").entries()


@pytest.mark.parametrize("text", [block for block in blocks("console") if " live" not in block.values[0]])
def test_a_command_works_on_the_example_and_prints_what_is_shown(text, tmp_path):
    root = shutil.copytree(PROJECT / "examples/shop", tmp_path / "shop")
    for command, shown in re.findall(r"^\$ connguard (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        done = run(root, *shlex.split(command))
        assert done.exit_code in (0, 1), done.output
        assert shown in done.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_shows_the_real_comment():
    comment = (PROJECT / "tests/report/snapshots/comment.md").read_text().partition("<details>")[0]
    assert "".join(f"> {line}".rstrip() + "\n" for line in comment.strip().splitlines()) in PAGES[0].read_text()
