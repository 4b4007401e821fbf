"""Any value may have any shape: damaged files give a report, never a crash."""

import random
import re

import pytest
from support import FIXTURES

FILES = [path for path in sorted((FIXTURES / "adapters").rglob("*")) if path.suffix in (".tf", ".yml", ".yaml")]
SHAPES = ["null", "[]", "{}", '""', "-1", "true", "[[1]]", '"${x}"', '"{{resolve:}}"', '"é/:^,="', "1e99"]
IN_YAML = [
    "!If [a]",
    "!Sub [[]]",
    "!Join x",
    "!GetAtt []",
    "!Select [9, x]",
    "${self:}",
    "${file():}",
    "$(",
    "{Ref: {}}",
]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_value_of_the_wrong_shape(scan, path):
    text, chance = path.read_text(), random.Random(7)
    values = list(re.finditer(r"(?<=[:=] )[^\n{\[|]+$", text, re.MULTILINE))
    for _ in range(25):
        value = chance.choice(values)
        shape = chance.choice(SHAPES if path.suffix == ".tf" else SHAPES + IN_YAML)
        damaged = text[: value.start()] + shape + text[value.end() :]
        assert scan({path.name: damaged}).status in ("ok", "over", "incomplete")


def doubling(line, times):
    return "".join(line.format(last=level, this=level + 1) for level in range(times))


DEPLOY = "gcloud run deploy api --set-env-vars DB_HOST=db --max-instances"
EXPLOSIONS = {
    "variables.sh": "A0=1\n" + doubling("A{this}=$A{last}$A{last}\n", 60) + f"{DEPLOY} $A60\n",
    "arrays.sh": "A0=(1)\n" + doubling('A{this}=("${{A{last}[@]}}" "${{A{last}[@]}}")\n', 60) + f"{DEPLOY} $A60\n",
    "functions.sh": f"f0() {{ {DEPLOY} $1; }}\n" + doubling("f{this}() {{ f{last}; f{last}; }}\n", 60) + "f60\n",
    "Makefile": "A0 = 1\n" + doubling("A{this} = $(A{last})$(A{last})\n", 60) + f"all:\n\t{DEPLOY} $(A60)\n",
    "ci.yml": "env:\n  A0: 1\n" + doubling("  A{this}: $A{last}$A{last}\n", 60) + f"run: {DEPLOY} $A60\n",
    "serverless.yml": "service: a\nprovider:\n  name: aws\nfunctions: ${self:a60}\na0: 1\n"
    + doubling("a{this}: ['${{self:a{last}}}', '${{self:a{last}}}']\n", 60),
}


@pytest.mark.parametrize("name", EXPLOSIONS)
def test_an_explosion_is_refused(scan, name):
    assert scan({name: EXPLOSIONS[name]}, "--max-connections", "100").status == "incomplete"
