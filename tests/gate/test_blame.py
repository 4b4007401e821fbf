"""What a change answers for."""

import pytest
from support import run
from support.shop import CONFIG, causes, change, compared, peaks, scaler, service, shop

QUOTA = CONFIG + "    quotas: {mail: {workloads: [mail], limit: 10}}\n"
TWO = "databases:\n  a: {max_connections: 200, match: a.internal}\n  b: {max_connections: 200, match: b.internal}\n"
POOLER = (
    CONFIG + "poolers:\n  bouncer: {database: orders, instances: 1, server_connections: 40, client_connections: 130}\n"
)
POOLER += "workloads:\n  api: {database: bouncer}\n"


def ceiling(number):
    return CONFIG.replace("200", str(number))


def mail(pool, **settings):
    return {"k8s/mail.yaml": service("mail", pool, **settings)}


def unlimited(most=12):
    return {**shop(most), "k8s/mail.yaml": service("mail", 0).replace("DB_POOL", "DB_MAX_OPEN_CONNS")}


def broken(line, name="mail.yaml"):
    start = 'resource "aws_ecs_service" "mail" {' if name.endswith(".tf") else "apiVersion: v1\nkind: Pod\nspec: {"
    return shop() | {f"k8s/{name}": f"{start}\n  {line}\n"}


def regions(**sizes):
    files = {}
    for region, most in sizes.items():
        files |= shop(most, config=CONFIG + "    shared: false\n", folder=f"k8s/prod/{region}")
        files[f"k8s/prod/{region}/kustomization.yaml"] = "resources: [api.yaml, hpa.yaml]\n"
    return files


def either(replicas):
    known = {"a.yaml": service("a", 100, host="a.internal"), "b.yaml": service("b", host="b.internal")}
    return {"connguard.yaml": TWO, **known, **mail(2, replicas=replicas)}


def unread_module(tasks):
    inputs = (
        f'  source = "acme/service/aws"\n  tasks = {tasks}\n  env = {{ DATABASE_URL = "postgres://db.internal/app" }}\n'
    )
    return {"connguard.yaml": CONFIG, "main.tf": f'module "api" {{\n{inputs}}}\n'}


SPLIT = CONFIG + "environments:\n  east: {paths: [k8s/a]}\n  west: {paths: [k8s/b]}\n"
PIECES = {
    "connguard.yaml": CONFIG,
    "k8s/a/a.yaml": service("a", replicas=20),
    "k8s/b/b.yaml": service("b", replicas=24),
}
BROKEN = {"k8s/job.yaml": "apiVersion: apps/v1\nkind: Deployment\nspec: [\n"}

CHANGES = {
    "growth that fits": (shop(12), shop(14), 0),
    "new overrun": (shop(12), shop(31), 1),
    "larger overrun": (shop(31), shop(32), 1),
    "smaller overrun": (shop(31), shop(20), 0),
    "untouched overrun": (shop(31), {**shop(31), "notes.md": "words"}, 0),
    "smaller ceiling": (shop(), shop(config=ceiling(100)), 1),
    "smaller ceiling under an overrun": (shop(31), shop(31, config=ceiling(190)), 1),
    "growth excused by a larger ceiling": (shop(31), shop(32, config=ceiling(300)), 3),
    "growth paid for, with a reason": (shop(31), shop(32, config=ceiling(300) + "    reason: resized\n"), 0),
    "acceptance withdrawn": (shop(31, config=CONFIG + "    accept: {peak: 400, reason: lazy}\n"), shop(31), 1),
    "an unlimited client scales": (unlimited(), unlimited() | {"k8s/mail-hpa.yaml": scaler(9, "mail")}, 1),
    "renamed beside its own gap": (shop() | mail(None), shop() | {"k8s/post.yaml": service("post", None)}, 0),
    "an unreadable file is moved": (broken("replicas: 2"), broken("replicas: 2", "jobs/post.yaml"), 0),
    "pool size lost": (shop(), shop(pool=None), 3),
    "pool size lost under an overrun": (shop(31) | mail(2), shop(31) | mail(None), 3),
    "untouched gap on another line": (shop(pool=None), {**shop(), "k8s/api.yaml": f"\n# a\n{service(pool=None)}"}, 0),
    "unjudged demand grows": (shop(12, None), shop(13, None), 3),
    "unjudged demand shrinks": (shop(12, None), shop(11, None), 0),
    "unknown part grows while a known one shrinks": (shop(12, None) | mail(30), shop(13, None) | mail(2), 3),
    "unjudged budget shrinks": (shop(pool=None), shop(pool=None, config=ceiling(150)), 3),
    "unjudged budget grows": (shop(pool=None), shop(pool=None, config=ceiling(250)), 0),
    "one of two gaps closed": (shop(pool=None) | mail(None), shop(pool=5) | mail(None), 0),
    "gap closed while scaling up": (shop(4, None) | mail(None), shop(8, 5) | mail(None), 3),
    "ceiling declared while a pool is unknown": (shop(pool=None, config=""), shop(pool=None), 0),
    "demand grows on an unknown ceiling": (shop(12, config=""), shop(13, config=""), 3),
    "overrun shrinks into doubt": (shop(31) | mail(None), shop(12) | mail(None), 0),
    "new unreadable file": (shop(), shop() | BROKEN, 3),
    "old unreadable file": (shop() | BROKEN, shop(13) | BROKEN, 0),
    "unread module's number changes": (unread_module(2), unread_module(3), 3),
    "unread module is untouched": (unread_module(2), {**unread_module(2), "notes.md": "words"}, 0),
    "everything deleted": (shop(), {"connguard.yaml": CONFIG}, 3),
    "limit lost": (shop(), unlimited(), 1),
    "growth beside a client without a limit": (unlimited(12), unlimited(13), 1),
    "shrinking beside a client without a limit": (unlimited(12), unlimited(11), 0),
    "quota exceeded": (shop(config=QUOTA) | mail(5), shop(config=QUOTA) | mail(6), 1),
    "quota further exceeded": (shop(config=QUOTA) | mail(6), shop(config=QUOTA) | mail(7), 1),
    "growth outside an exceeded quota": (shop(12, config=QUOTA) | mail(6), shop(13, config=QUOTA) | mail(6), 0),
    "overrun beside an exceeded quota": (shop(12, config=QUOTA) | mail(6), shop(20, config=QUOTA) | mail(6), 1),
    "pooler's client limit": (shop(12, config=POOLER), shop(14, config=POOLER), 1),
    "client that may use an overrun database grows": (either(2), either(3), 3),
    "client that may use an overrun database shrinks": (either(3), either(2), 0),
    "database renamed": (shop(31), shop(31, config=CONFIG.replace("orders", "sales")), 0),
    "database renamed and further over": (shop(31), shop(32, config=CONFIG.replace("orders", "sales")), 1),
    "overrun moves to another database": (
        {"connguard.yaml": TWO, **mail(100, host="a.internal"), "b.yaml": service(host="b.internal")},
        {"connguard.yaml": TWO, **mail(100, host="b.internal"), "b.yaml": service(host="a.internal")},
        1,
    ),
    "environment renamed": (shop(31), shop(31, folder="k8s/prod"), 0),
    "environment renamed with its gap": (shop(pool=None), shop(pool=None, folder="k8s/prod"), 0),
    "environment renamed and over": (shop(12), shop(31, folder="k8s/prod"), 1),
    "environment renamed beside a new one": (shop(31), shop(2, folder="k8s/dev") | shop(31, folder="k8s/prod"), 0),
    "overrun copied to a new environment": (
        shop(31, folder="prod"),
        shop(31, folder="prod") | shop(20, folder="qa"),
        1,
    ),
    "number changed in a broken manifest": (broken("replicas: 2"), broken("replicas: 20"), 3),
    "image changed in a broken manifest": (broken("image: mail:1"), broken("image: mail:2"), 0),
    "number changed in broken Terraform": (broken("count = 2", "a.tf"), broken("count = 9", "a.tf"), 3),
    "region added that fits": (regions(eu=31), regions(eu=31, us=12), 0),
    "region added that is over": (regions(eu=31), regions(eu=31, us=20), 1),
    "region removed": (regions(eu=31, us=20), regions(us=20), 0),
    "region removed while the other grows": (regions(eu=31, us=20), regions(us=24), 1),
    "overrun split by the config": (PIECES, {**PIECES, "connguard.yaml": SPLIT}, 0),
}


@pytest.mark.parametrize("name", CHANGES)
def test_exit_code(tmp_path, name):
    before, after, expected = CHANGES[name]
    code, comparison = compared(change(tmp_path, before, after))
    assert code == expected, comparison


@pytest.mark.parametrize(("fail_on", "codes"), [("incomplete", [1, 3]), ("over", [1, 0]), ("never", [0, 0])])
def test_fail_on(tmp_path, fail_on, codes):
    roots = (change(tmp_path / str(n), shop(), after) for n, after in enumerate((shop(31), shop(pool=None))))
    assert [compared(root, "--fail-on", fail_on)[0] for root in roots] == codes


def test_causes_add_up_to_the_change(tmp_path):
    before = shop(12, 8) | {"k8s/old.yaml": service("old", 3)}
    after = shop(40, 9, ceiling(300)) | {"k8s/api.yaml": service(pool=9, replicas=3)} | mail(4)
    _, comparison = compared(change(tmp_path, before, after))
    assert peaks(comparison) == [(126, 458)]
    assert causes(comparison) == [
        ("api", "maxReplicas 12 → 40", 280, "k8s/hpa.yaml", 8),
        ("api", "DB_POOL 8 → 9", 50, "k8s/api.yaml", 16),
        ("mail", "added with a peak of 8", 8, "k8s/mail.yaml", 4),
        ("old", "removed", -6, None, None),
        ("orders", "max_connections 200 → 300", 80, "connguard.yaml", 3),
    ]


def test_new_autoscaler_is_the_cause(tmp_path):
    before = {"connguard.yaml": CONFIG, "api.yaml": service(replicas=4)}
    _, comparison = compared(change(tmp_path, before, {**before, "hpa.yaml": scaler(40)}))
    assert causes(comparison) == [("api", "maxReplicas 40 added", 360, "hpa.yaml", 8)]


def test_renamed_workload_changes_nothing(tmp_path):
    after = {**shop(31), "k8s/api.yaml": service("web"), "k8s/hpa.yaml": scaler(31, "web")}
    code, comparison = compared(change(tmp_path, shop(31), after))
    assert (code, comparison["changes"]) == (0, [])


def orders(settings):
    return f"databases:\n  orders: {{max_connections: 200, {settings}}}\n"


EDITS = [
    (CONFIG, ceiling(400), "databases.orders.max_connections: 200 → 400"),
    (CONFIG, orders("headroom: 5%"), "databases.orders.headroom: not set → 5%"),
    (CONFIG, orders("admin: 0"), "orders admin: 10 → 0"),
    (CONFIG, orders("ignore: true"), "databases.orders.ignore: not set → true"),
    (orders("others: {peak: 9}"), CONFIG, "databases.orders.others.peak: 9 → not set"),
    (CONFIG, orders("accept: {peak: 300, reason: lazy}"), "databases.orders.accept.peak: not set → 300"),
    (
        orders("accept: {peak: 9, reason: a, until: 2020-01-31}"),
        orders("accept: {peak: 9, reason: a, until: 2020-02-01}"),
        "databases.orders.accept.until: 2020-01-31 → 2020-02-01",
    ),
    (
        orders("accept: {peak: 9, reason: a, until: 2020-01-31}"),
        orders("accept: {peak: 9, reason: a}"),
        "databases.orders.accept.until: 2020-01-31 → not set",
    ),
    (orders("quotas: {a: {workloads: api, limit: 9}}"), CONFIG, "databases.orders.quotas.a.limit: 9 → not set"),
    (CONFIG, POOLER, "bouncer: takes orders from 120 to 40"),
    (
        CONFIG + "workloads: {vm: {database: orders, instances: 6, pool: 1}}\n",
        CONFIG,
        "workloads.vm.instances: 6 → not set",
    ),
    (CONFIG, CONFIG + "exclude: [legacy]\n", "exclude: adds legacy"),
    (CONFIG, CONFIG + "fail_on: never\n", "fail_on: not set → never"),
    (CONFIG, CONFIG + "rollouts: 1\n", "rollouts: not set → 1"),
    (CONFIG, CONFIG + "workloads: {api: {database: none}}\n", "workloads.api.database: not set → none"),
    (CONFIG, CONFIG + "workloads: {api: {pool: 2, reason: measured}}\n", "api pool: 8 → 2"),
    (
        CONFIG,
        CONFIG + "environments: {default: {databases: {orders: {max_connections: 300}}}}\n",
        "environments.default.databases.orders.max_connections: 200 → 300",
    ),
]


def loosened(root):
    return [f"{each['setting']}: {each['edit']}" for each in compared(root)[1]["loosenings"]]


@pytest.mark.parametrize(("strict", "loose", "said"), EDITS, ids=[said for _, _, said in EDITS])
def test_only_loosening_is_called_out(tmp_path, strict, loose, said):
    assert said in loosened(change(tmp_path / "looser", shop(config=strict), shop(config=loose)))
    assert loosened(change(tmp_path / "stricter", shop(config=loose), shop(config=strict))) == []


def test_closing_a_gap_is_no_loosening(tmp_path):
    closed = CONFIG + "workloads: {api: {pool: 2}}\n"
    assert loosened(change(tmp_path, shop(pool=None, config=""), shop(pool=None, config=closed))) == []


@pytest.mark.parametrize(
    ("before", "after", "headline"),
    [
        (broken("replicas: 2"), broken("replicas: 20"), "this change alters 1 size that no sum follows."),
        (shop(), broken("replicas: 2"), "this change leaves 1 new gap."),
        (either(1), either(9), "a goes from 200-204 to 200-224 of 149"),
    ],
)
def test_the_headline_says_what_the_change_did(tmp_path, before, after, headline):
    assert headline in " ".join(run(change(tmp_path, before, after), "scan", "--base", "HEAD").output.split())
