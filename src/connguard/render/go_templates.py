"""Helmfile's Go templates, run by Helm. The functions that Helm lacks are rewritten to ones that it has."""

import json
import re
from base64 import b64decode
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.render import programs
from connguard.render.actions import STRING, with_actions
from connguard.render.job import as_json

_TOKEN = regex(
    rf"{STRING}|(?P<pipe>\|\s*+)?(?<![.$\w])"
    r"(?P<function>requiredEnv|env|envExec|exec|fetchSecretValue|expandSecretRefs|readFile|isFile|getOrNil|get)\b"
    r'(?:\s++"(?P<text>[^"\\]*+)")?'
)
_END = regex(r"\s*+(?:[|)]|-?\}\})")
_LAST_ARGUMENT = regex(rf"\s++[$.\w]++{_END.pattern}")
_TO_NUMBER = regex(r"\|\s*+(?:int|int64|atoi|float64)\b")
_OUTPUT = regex(r"^texts: (\S+)", re.MULTILINE)
_MAIN = """{{- $texts := list }}
{{- range $at, $context := .Values.contexts }}
{{- $_ := set $context "Template" $.Template }}{{ $_ := set $context "StateValues" $context.Values }}
{{- $_ := set $context.Environment "Values" $context.Values }}
{{- $texts = append $texts (include (printf "%s/_%d" $.Template.BasePath $at) $context) }}
{{- end }}
texts: {{ toJson $texts | b64enc }}
"""


class Outside(NamedTuple):
    """What a template may ask for. A command is never run: its output is a placeholder, as an unknown variable is."""

    variables: Mapping[str, str]
    read: Callable[[str], str | None]


def translated(template: str, outside: Outside) -> str:
    return with_actions(template, lambda action: _action(action, outside))


def _action(action: str, outside: Outside) -> str:
    rewritten = _TOKEN.sub(lambda token: (token["pipe"] or "") + _call(token, outside), action)
    return _TO_NUMBER.sub("", rewritten) if '"${' in rewritten else rewritten  # which would make a placeholder 0


def _call(token: re.Match[str], outside: Outside) -> str:
    function, text = token["function"], token["text"]
    if not function:
        return token[0]
    if function in ("get", "getOrNil") and text:
        lacks_default = (_END if token["pipe"] else _LAST_ARGUMENT).match(token.string, token.end())
        return " ".join(["dig", *map(json.dumps, text.split(".")), *["nil"] * bool(lacks_default)])
    if function == "get":
        return token[0].lstrip("| \t\n")
    if function in ("env", "requiredEnv") and text:
        return json.dumps(outside.variables.get(text, f"${{{text}}}"), ensure_ascii=False)
    content = outside.read(text) if function in ("readFile", "isFile") and text else None
    if function == "isFile" and text:
        return json.dumps(content is not None)
    if content is not None:
        is_run = "tpl" in token.string
        inner = translated(content, outside._replace(read=lambda _: None)) if is_run else content
        return json.dumps(inner, ensure_ascii=False)
    return f'coalesce "${{{function}}}"'


def render(templates: Sequence[tuple[str, Mapping[str, object]]]) -> list[str]:
    """Each translated template with its context, in one run."""
    files = {f"t/templates/_{at}": text.encode("utf-8", "replace") for at, (text, _) in enumerate(templates)}
    files["t/templates/texts.yaml"] = _MAIN.encode()
    files["t/Chart.yaml"] = as_json({"apiVersion": "v2", "name": "t", "version": "1.0.0"})
    files["t/values.yaml"] = as_json({"contexts": [context for _, context in templates]})
    output = _OUTPUT.search(programs.run([*programs.find("helm"), "template", "t", "./t"], files, False))
    if output is None:
        raise UnreadableError("Helm printed nothing for it")
    return [text.replace("<no value>", "") for text in json.loads(b64decode(output[1]))]
