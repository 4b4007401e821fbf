from support import named, report, write
from support.manifests import container, deployment, pod, stream


def test_a_url_that_an_unread_secret_may_set_does_not_pick_the_development_branch(tmp_path):
    app = container(env={"DATABASE_URL": None, "DB_POOL": None}, envFrom=[{"secretRef": {"name": "app-db"}}])
    source = """
        const { Pool } = require("pg");
        module.exports = new Pool({ max: process.env.DATABASE_URL ? 40 : 2 });
    """
    files = {"Dockerfile": "FROM node:22\n", "package.json": '{"dependencies": {"pg": "8"}}', "db.js": source}
    scanned = report(write(tmp_path, files | {"k8s/app.yaml": stream(deployment("app", template=pod(app)))}))
    (connection,) = named(scanned, "workload", "app")["connections"]
    assert connection["pool"]["high"] == 40
