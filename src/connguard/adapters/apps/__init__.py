"""Platforms that run an application from a file of their own: Fly, Heroku, Vercel and the like."""

import re
from typing import NamedTuple

from connguard.model.patterns import regex


class Platform(NamedTuple):
    """`adapter` takes a tree and a path, and yields the deployments that the file describes."""

    adapter: str
    name: str  # a pattern for its file's name, in lower case
    holds: str = ""  # and for its text, where other files have such names

    def has_such_a_name(self, path: str) -> bool:
        return re.fullmatch(self.name, path.rpartition("/")[2].lower()) is not None


PLATFORMS = (
    Platform("cloud_foundry:find", r".*manifest.*\.ya?ml", r"(?m)^applications:"),
    Platform(
        "copilot:find",
        r"manifest\.ya?ml",
        r"(?m)^type: *[\"']?[A-Z][\w -]+ (?:Service|Job)\b|^type: *[\"']?Environment\b",
    ),
    Platform("ebextensions:find", r".*\.config"),
    Platform("fly:find", r"(?:.*[._-])?fly(?:[._-].*)?\.toml"),
    Platform("functions:netlify", r"netlify\.toml"),
    Platform("functions:vercel", r"vercel\.(?:json|toml)"),
    Platform("functions:vercel", r"vercel\.ts", r"@vercel/config|export const config\b"),
    Platform("heroku:find", r"procfile|heroku\.yml|scalingo\.json"),
    Platform("heroku:find", r"app\.json", r'"(?:formation|addons|buildpacks|env|stack)"\s*:'),
    Platform("kamal:find", r"deploy\.ya?ml", r"(?ms)\A(?=.*^service:)(?=.*^(?:servers|image):)"),
    Platform("nomad:find", r".*\.(?:nomad|hcl)", r'(?m)^job +"[^"\n]+" *\{'),
    Platform("render:find", r"render(?:[._-].*)?\.ya?ml", r"(?m)^(?:services|databases|projects):"),
    Platform("wrangler:find", r"wrangler(?:[._-].*)?\.(?:toml|jsonc?)"),
)
_ANY_NAME = regex("|".join(platform.name for platform in PLATFORMS))


def may_be_one(lowered_path: str) -> bool:
    return _ANY_NAME.fullmatch(lowered_path, lowered_path.rfind("/") + 1) is not None
