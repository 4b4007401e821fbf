"""gcloud's own command line: what it deploys, and with which flags."""

from collections.abc import Iterable, Iterator

from connguard.adapters.gcloud.actions import as_gcloud
from connguard.adapters.platforms import cloud_run
from connguard.formats.fragments import Fragments
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, Value
from connguard.scripts.calls import Arguments, Call

PROGRAM = r"gcloud(?:\.cmd|\.exe)?|google-github-actions/deploy-cloud"
_KINDS = {
    "run deploy": cloud_run.SERVICE,
    "run services update": cloud_run.SERVICE,
    "functions deploy": cloud_run.FUNCTION,
    **{f"run jobs {verb}": cloud_run.JOB for verb in ("deploy", "create", "update", "execute")},
    **{f"run worker-pools {verb}": cloud_run.WORKER_POOL for verb in ("deploy", "update")},
}
# Flags that take no value, so that the word after them is the name.
_SWITCHES = (
    r"-q|--(?:no-.*|clear-.*|allow-unauthenticated|async|cpu-boost|cpu-throttling|default-url|deploy-health-check|execute-now"
    r"|gen2|iap|invoker-iam-check|quiet|retry|session-affinity|trigger-http|use-http2|wait)"
)


@record
class Deployment:
    kind: str
    verb: str
    name: Value
    source: Source | None
    flags: list[tuple[str, Fragments]]
    call: Call

    def flag(self, *names: str) -> Value:
        return Arguments([], self.flags).flag(*names)


def deployments(calls: Iterable[Call]) -> Iterator[Deployment]:
    for call in (each for one in calls for each in (as_gcloud(one) if one.command.inputs else [one])):
        operands, flags = call.arguments(_SWITCHES)
        while operands and operands[0].text() in ("alpha", "beta", "gcloud"):
            del operands[0]
        for length in (2, 3):
            path = [word.spelling() for word in operands[:length]]
            if kind := _KINDS.get(" ".join(path)):
                name, source = next(iter(operands[length:]), ABSENT), operands[length - 1].source
                yield Deployment(kind, path[-1], name, source, flags, call)
                break
