"""A pod template's containers, and the workload around them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from connguard.adapters.kubernetes.init_files import written_by
from connguard.adapters.manifest import Manifest, labels_of
from connguard.model.address import CLOUD_SECRET, CONFIG_MAP, KUBERNETES_SECRET, Address
from connguard.model.containers import Container, EnvFrom, EnvVar, Mount, Stage
from connguard.model.facts import Scale, Surge, Workload, no_surge
from connguard.model.ranges import Range
from connguard.model.values import Map, Scalar, Unknown, Value

_KEY_REFERENCES = {"configMapKeyRef": CONFIG_MAP, "secretKeyRef": KUBERNETES_SECRET}
_REFERENCES = {"configMapRef": CONFIG_MAP, "secretRef": KUBERNETES_SECRET}
_VAULT = "vault.hashicorp.com/agent-inject-secret-"
_VOLUMES = {"configMap": CONFIG_MAP, "secret": KUBERNETES_SECRET}


def workload(manifest: Manifest, template: Value, instances: Range | Scale, surge: Surge = no_surge) -> Workload:
    address = manifest.address
    return Workload(
        manifest.id,
        manifest.name,
        manifest.kind,
        manifest.source,
        instances,
        surge,
        _with_injected(_containers(template.child("spec"), manifest.namespace), template),
        addresses=(address,),
        identity=address if manifest.body.get("metadata", "name").present else None,
        namespace=manifest.namespace,
        labels=labels_of(template.get("metadata", "labels")),
    )


def _with_injected(containers: Iterable[Container], template: Value) -> tuple[Container, ...]:
    """Vault's agent puts the secrets that annotations name into every container."""
    files = tuple(
        Mount(f"/vault/secrets/{key.removeprefix(_VAULT)}", _outside(CLOUD_SECRET, path, ""))
        for key, path in template.get("metadata", "annotations").entries().items()
        if key.startswith(_VAULT)
    )
    return tuple(replace(each, mounts=each.mounts + files) if files else each for each in containers)


def _containers(pod: Value, namespace: str) -> Iterator[Container]:
    volumes = {volume.child("name").spelling(): volume for volume in pod.child("volumes").elements()}
    for spec in pod.child("initContainers").elements():
        volumes |= written_by(spec, volumes)
        stage = Stage.SIDECAR if spec.child("restartPolicy").text() == "Always" else Stage.INIT
        yield _container(spec, stage, namespace, volumes)
    for spec in pod.child("containers").elements():
        yield _container(spec, Stage.MAIN, namespace, volumes)


def _container(spec: Value, stage: Stage, namespace: str, volumes: dict[str, Value]) -> Container:
    env = [_env_from(entry, namespace) for entry in spec.child("envFrom").elements()]
    variables = [_env_var(entry, namespace) for entry in spec.child("env").elements()]
    return Container(
        spec.child("name").spelling(),
        spec.source,
        spec.child("image"),
        (*env, *variables),
        tuple(spec.child("command").elements()),
        tuple(spec.child("args").elements()),
        tuple(mount for entry in spec.child("volumeMounts").elements() for mount in _mounts(entry, volumes, namespace)),
        stage,
        spec.get("resources", "limits", "cpu"),
    )


def _stored(kind: str, reference: Value, namespace: str, key: str = "") -> Unknown:
    name = reference.child("name").otherwise(reference.child("secretName")).spelling()
    address = Address(kind, name, namespace, key)
    return Unknown(f"{kind} {name}", "is not in the scanned files", reference.source, (address,))


def _outside(kind: str, name: Value, namespace: str) -> Unknown:
    return _stored(kind, Map({"name": name}, name.source), namespace)


def _env_from(entry: Value, namespace: str) -> EnvFrom:
    for field, kind in _REFERENCES.items():
        if (reference := entry.child(field)).present and not isinstance(entry, Unknown):
            optional = bool(reference.child("optional").flag())
            return EnvFrom(_stored(kind, reference, namespace), entry.child("prefix").spelling(), optional)
    return EnvFrom(entry.rest() or Map({}))


def _env_var(entry: Value, namespace: str) -> EnvVar | EnvFrom:
    if isinstance(entry, Unknown):
        return EnvFrom(entry)
    if not entry.child("name").present and (entry.entries() or entry.spelling()):
        return EnvFrom(Unknown("env", "is not a list of names and values", entry.source))
    name, origin = entry.child("name").spelling(), entry.child("valueFrom")
    if not origin.present:
        value = entry.child("value")
        return EnvVar(name, value if value.present else Scalar("", entry.source), expands=True)
    for field, kind in _KEY_REFERENCES.items():
        if (reference := origin.child(field)).present:
            stored = _stored(kind, reference, namespace, reference.child("key").spelling())
            return EnvVar(name, stored, optional=bool(reference.child("optional").flag()))
    return EnvVar(name, Unknown(name, "is set when the pod starts", origin.source))


def _mounts(mount: Value, volumes: dict[str, Value], namespace: str) -> Iterator[Mount]:
    volume = volumes.get(mount.child("name").spelling(), Value())
    path, sub_path = mount.child("mountPath").spelling(), mount.child("subPath").spelling()
    if isinstance(volume, Unknown):
        yield Mount(path, volume)
        return
    if (provider := volume.get("csi", "volumeAttributes", "secretProviderClass")).present:
        yield Mount(path, _outside(KUBERNETES_SECRET, provider, namespace))
    for holder in (volume, *volume.get("projected", "sources").elements()):
        for field, kind in _VOLUMES.items():
            if not (reference := holder.child(field)).present:
                continue
            files = {
                item.child("path").spelling(): _stored(kind, reference, namespace, item.child("key").spelling())
                for item in reference.child("items").elements()
            }
            if not files:
                yield Mount(path, _stored(kind, reference, namespace, sub_path))
            elif not sub_path or sub_path in files:
                yield Mount(path, files[sub_path] if sub_path else Map(files, reference.source))
