"""Engine names as vendors spell them, brought to those of connguard.yaml."""


def engine_named(name: str | None) -> str | None:
    """Any other engine keeps its own name, and has no default ceiling."""
    name = (name or "").strip().lower()
    if name.startswith("aurora"):
        return "aurora-postgresql" if "postgres" in name else "aurora-mysql"
    return next((known for known in ("postgres", "mysql", "mariadb") if name.startswith(known)), name or None)


def family_of(engine: str | None) -> str | None:
    """The protocol that it speaks, as Endpoint.engine has it."""
    engine = engine_named(engine)
    if engine in ("postgres", "aurora-postgresql"):
        return "postgres"
    return "mysql" if engine in ("mysql", "mariadb", "aurora-mysql") else None
