"""Which image is built from the repository."""

from support.layouts import APPLICATION


def test_an_image_named_like_the_root_project_is_built_from_it(scan):
    files = APPLICATION | {"package.json": '{"name": "@acme/shop", "dependencies": {"pg": "8"}}'}
    assert scan(files=files, beside=[{"name": "scanner", "image": "vendor/scanner"}]).opens == (8, 8)


def test_an_image_built_on_a_migration_runner(scan):
    files = APPLICATION | {"schema/Dockerfile": "FROM flyway/flyway:11"}
    runner = {"name": "migrate", "image": "acme/schema", "env": {"FLYWAY_URL": "jdbc:postgresql://orders.internal/a"}}
    assert scan(files=files, init=[runner]).opens == (8, 8)


def test_the_root_dockerfile_builds_the_image_that_is_passed_in(scan):
    assert scan(files=APPLICATION, image="${IMAGE}", beside=[{"name": "other", "image": "acme/other"}]).opens == (8, 8)
