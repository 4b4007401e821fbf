"""What a newcomer has to be able to read off the first screen."""

from support import run, write
from support.databases import deployment as with_env
from support.databases import manifests, secret_key
from support.layouts import CONFIG, deployment, function

SECRET = "valueFrom: {secretKeyRef: {name: db, key: url}}"


def screen(root, files, *arguments):
    done = run(write(root, {"connguard.yaml": CONFIG, **files}), "scan", *arguments)
    return [" ".join(line.split()) for line in done.stdout.splitlines()]


def has_row(lines, start):
    return any(line.startswith(start) for line in lines)


def test_a_poolers_clients_follow_its_row(tmp_path):
    config = CONFIG + "poolers: {bouncer: {match: [bouncer], server_connections: 40}}\n"
    pooled = deployment("api", 20).replace(SECRET, 'value: "postgres://bouncer/app"')
    lines = screen(tmp_path, {"api.yaml": pooled, "connguard.yaml": config})
    at = next(at for at, line in enumerate(lines) if line.startswith("bouncer (pooler) 1 40"))
    assert lines[at + 1].startswith("└ api 20 1 5 100")


def test_functions_that_share_a_limit_each_show_their_own_peak(tmp_path):
    lines = screen(tmp_path, {f"{name}/main.tf": function(f'"{name}"', "-1", ()) for name in ("mail", "sync")})
    assert has_row(lines, "mail 1→1,000 1 1 1,000") and has_row(lines, "sync 1→1,000 1 1 1,000")
    assert "peak 1,000," in lines[0] and has_row(lines, "Functions share their account's limit")


def test_long_names_lose_what_they_have_in_common(tmp_path):
    names = [f"acme-wholesale-ordering-platform-{part}" for part in ("checkout", "invoicing")]
    lines = screen(tmp_path, {f"{name}.yaml": deployment(name) for name in names})
    assert has_row(lines, "…checkout 2")
    assert has_row(lines, "…invoicing 2") and has_row(lines, "…checkout: DB_POOL 5")


def test_the_environment_that_is_over_is_never_left_out(tmp_path):
    unknown = deployment().partition("            - name: DB_POOL")[0]
    files = {f"sites/{number}/api.yaml": unknown for number in range(19)} | {"sites/19/api.yaml": deployment("api", 90)}
    listed = "".join(f"  site-{number:02}: {{paths: [sites/{number}]}}\n" for number in range(20))
    assert has_row(screen(tmp_path, files | {"connguard.yaml": f"{CONFIG}environments:\n{listed}"}), "site-19 OVER")


def test_a_supposed_figure_goes_by_the_name_of_its_setting(tmp_path):
    assert has_row(screen(tmp_path, {"api.yaml": deployment()}, "--set", "api.pool=3"), "api: DB_POOL 5 → 3, −4")


def test_an_overflow_that_is_not_known_is_called_so(tmp_path):
    env = {"DATABASE_URL": "postgres://app@db/shop", "DB_POOL_SIZE": 2000, "DB_MAX_OVERFLOW": secret_key("db", "extra")}
    lines = screen(tmp_path, {"api.yaml": manifests(with_env("api", env=env))})
    assert has_row(lines, "DB_POOL_SIZE 2,000 + unknown (DB_MAX_OVERFLOW)")
