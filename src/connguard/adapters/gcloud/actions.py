"""Google's deploy actions for GitHub workflows, as the gcloud commands that they run."""

from collections.abc import Iterator

from connguard.formats.fragments import Fragments, split_fragments
from connguard.model.values import Scalar
from connguard.scripts.calls import Call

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


def as_gcloud(action: Call) -> Iterator[Call]:
    def word(text: str) -> Fragments:
        return [Scalar(text, action.source)]

    inputs = action.command.inputs
    if "cloud-functions" in action.program:
        verb, name = "functions deploy", inputs.get("name")
    elif "metadata" in inputs or "deploy-cloudrun" not in action.program:
        return  # that file is read as a manifest
    else:
        verb, name = ("run jobs deploy", inputs["job"]) if "job" in inputs else ("run deploy", inputs.get("service"))
    words = [*map(word, verb.split()), *([name] if name else [])]
    for key, value in inputs.items():
        if key in _FLAGS:
            words += word(_FLAGS[key]), value
        elif key in _LISTS:
            for line in split_fragments(value, "\n"):
                words += word(f"--update-{_LISTS[key]}"), line
    yield action._replace(words=[*words, *action.words])
