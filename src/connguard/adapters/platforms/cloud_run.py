"""Cloud Run and Cloud Functions."""

from connguard.adapters import rollouts
from connguard.adapters.platforms import minimum, setting
from connguard.adapters.platforms.text import fields, is_known, split
from connguard.model import ranges
from connguard.model.address import CLOUD_SQL, Address
from connguard.model.containers import Endpoint
from connguard.model.ranges import Range, Role
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Value

SERVICE = "Cloud Run service"
JOB = "Cloud Run job"
WORKER_POOL = "Cloud Run worker pool"
FUNCTION = "Cloud Function"

SURGE = rollouts.doubling(ranges.default(1, "second revision", "Cloud Run"))
_GOOGLE, _KNATIVE = "run.googleapis.com", "autoscaling.knative.dev"
_MINIMUM = ("/minScale", "/min-scale")
_ANNOTATIONS = ("maxScale", "maxScale", "manualInstanceCount")


def service_instances(
    revision_max: Value,
    service_max: Value,
    source: Source | None,
    manual: Value = ABSENT,
    traffic: Value = ABSENT,
    labels: tuple[str, str, str] = _ANNOTATIONS,
) -> Range:
    """`labels` name the revision's maximum, the service's and the manual count. A maximum of 0 is none."""
    if manual.present:
        return manual.count(labels[2])
    revision = maximum(revision_max, labels[0], source)
    serving, tagged = _revisions(traffic)
    instances = revision * _counted(serving, "revisions with traffic", traffic) if serving > 1 else revision
    if _is_set(service_max):
        service = service_max.count(labels[1])
        instances = ranges.smallest((service, instances)) if _is_set(revision_max) else service
    return instances + revision * _counted(tagged, "tagged revisions", traffic) if tagged else instances


def annotated_instances(service: Value, revision: Value, source: Source | None, traffic: Value) -> Range:
    """From the annotations of a service and of its revision."""
    manual = manual_count(service.child(f"{_GOOGLE}/scalingMode"), service.child(f"{_GOOGLE}/manualInstanceCount"))
    return service_instances(max_scale(revision), service.child(f"{_GOOGLE}/maxScale"), source, manual, traffic)


def max_scale(revision: Value) -> Value:
    return revision.child(f"{_KNATIVE}/max-scale").otherwise(revision.child(f"{_KNATIVE}/maxScale"))


def manual_count(mode: Value, count: Value) -> Value:
    """The count that overrides every maximum, if there is one."""
    if mode.text() is None:
        return mode if mode.present and count.present else ABSENT
    return count if mode.spelling().upper() == "MANUAL" else ABSENT


def requests_at_once(written: Value, label: str) -> Range | None:
    """How many one instance serves. 0 stands for the platform's default, or for no limit."""
    return written.count(label) if (written.integer() or 0) > 0 else None


def fewest(*annotations: Value) -> Range:
    settings = (entry for each in annotations for entry in each.entries().items())
    return ranges.largest(minimum(value, "minScale") for key, value in settings if key.endswith(_MINIMUM))


def maximum(value: Value, label: str, source: Source | None, default: str = "cloud-run-instances") -> Range:
    return setting(value if _is_set(value) else Value(value.source or source), label, default)


def job_instances(
    task_count: Value, parallelism: Value, labels: tuple[str, str] = ("taskCount", "parallelism")
) -> Range:
    tasks = setting(task_count, labels[0], "cloud-run-tasks")
    return ranges.smallest((tasks, parallelism.count(labels[1]))) if _is_set(parallelism) else tasks


def attachments(names: Value) -> tuple[Endpoint, ...]:
    """Cloud SQL connection names, in a list or separated by commas."""
    items = names.elements() if isinstance(names, List) else (names,)
    return tuple(_attachment(name) for item in items for name in split(item, ",") if name.spelling().strip())


def _attachment(name: Value) -> Endpoint:
    *place, instance = fields(name.spelling().strip(), ":")
    project = ":".join(place[:-1]) if all(map(is_known, place)) else ""
    addresses = (*name.refs, Address(CLOUD_SQL, instance, project)) if is_known(instance) else name.refs
    limit = setting(Value(name.source), "connections for each instance", "cloud-run-sql-connections")
    return Endpoint("Cloud SQL attachment", name.source, addresses=addresses, limit=limit.playing(Role.GIVEN))


def _is_set(value: Value) -> bool:
    return value.present and value.integer() != 0 and value.text() != ""


def _revisions(traffic: Value) -> tuple[int, int]:
    """How many revisions take traffic, and how many more only a tag keeps alive. Each has the revision's maximum."""
    if not isinstance(traffic, List):
        return 0, 0
    serving, tagged = set(), set()
    for target in traffic.items:
        revision = target.child("revision").otherwise(target.child("revision_name"))
        name = revision.otherwise(target.child("revisionName")).spelling()
        if target.child("percent").present and target.child("percent").integer() != 0:
            serving.add(name)
        elif target.child("tag").present:
            tagged.add(name)
    return len(serving), len(tagged - serving) if serving else 0


def _counted(count: int, label: str, traffic: Value) -> Range:
    return ranges.written(count, label, traffic.source).playing(Role.GIVEN)
