"""Google's deploy actions for GitHub workflows, as the gcloud commands that they run."""

from collections.abc import Iterator, Mapping, Sequence

from connguard.formats.fragments import Fragments, split_fragments
from connguard.model.values import Scalar, Value
from connguard.scripts.shell import Command, command_of

_FLAGS = {
    "image": "--image",
    "source": "--source",
    "source_dir": "--source",
    "region": "--region",
    "project_id": "--project",
    "env_vars_file": "--env-vars-file",
    "max_instance_count": "--max-instances",
    "max_instances": "--max-instances",
}
_LISTS = {"env_vars": "env-vars", "environment_variables": "env-vars", "secrets": "secrets"}


def command_of_action(uses: Value, inputs: Mapping[str, Fragments], flags: Sequence[Fragments]) -> Iterator[Command]:
    def word(text: str) -> Fragments:
        return [Scalar(text, uses.source)]

    if "cloud-functions" in uses.spelling():
        verb, name = "functions deploy", inputs.get("name")
    elif "metadata" in inputs:
        return  # that file is read as a manifest
    else:
        verb, name = ("run jobs deploy", inputs["job"]) if "job" in inputs else ("run deploy", inputs.get("service"))
    words = [*map(word, f"gcloud {verb}".split()), *([name] if name else [])]
    for key, value in inputs.items():
        if key in _FLAGS:
            words += word(_FLAGS[key]), value
        elif key in _LISTS:
            for line in _lines(value):
                words += word(f"--update-{_LISTS[key]}"), line
    yield command_of([*words, *flags])


def _lines(value: Fragments) -> Iterator[Fragments]:
    """Each line of a block scalar, located on its own line of the file."""
    lines = split_fragments(value, "\n")
    block = value[0].source
    for number, line in enumerate(lines, 1):
        moved = block and len(lines) > 1 and block._replace(line=block.line + number)
        yield [Scalar(part.text(), moved) if moved and part.source == block and part.text() else part for part in line]
