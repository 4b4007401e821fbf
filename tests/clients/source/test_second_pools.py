"""What the JVM, Rails, Ecto and Laravel open beside their main pool, and where they keep their sizes."""

import pytest

RAILS = {"Gemfile": 'gem "rails"', "config/database.yml": "production: {adapter: postgresql, pool: 6}\n"}
CABLE = {"config/cable.yml": "production: {adapter: postgresql}"}
BY_SETTINGS = {
    "config/database.yml": "production:\n  adapter: postgresql\n  pool: <%= Settings.db.pool %>",
    "config/settings.yml": "db: {pool: 3}",
    "config/settings/production.yml": "db: {pool: 19}",
    "config/initializers/config.rb": "config.use_env = true\nconfig.env_prefix = 'APP'\nconfig.env_separator = '__'",
}


def model(line):
    return {"app/models/legacy.rb": f"module Old\n  class Record < ActiveRecord::Base\n    {line}\n  end\nend"}


def locked(version):
    return {
        "Gemfile.lock": f"GEM\n    activerecord ({version})",
        "config/database.yml": "production: {max_connections: 9}",
    }


@pytest.mark.parametrize(
    ("files", "env", "command", "expected"),
    [
        (CABLE, {}, ["puma"], 7),
        (CABLE, {}, ["sidekiq"], 6),
        ({"config/cable.yml": "production: {adapter: redis}"}, {}, ["puma"], 6),
        (BY_SETTINGS, {}, None, 19),
        (BY_SETTINGS, {"APP__DB__POOL": "25"}, None, 25),
        (locked("7.2.1"), {}, None, 5),
        (locked("8.1.0"), {}, None, 9),
        (model("establish_connection(adapter: 'postgresql', pool: 4)"), {}, None, 10),
        (
            model("establish_connection :old") | {"config/database.yml": "production: {pool: 6}\nold: {pool: 2}"},
            {},
            None,
            8,
        ),
        (model("def self.go(c)\n establish_connection(c)\n end"), {}, None, "6+"),
        (
            {
                "Dockerfile": "FROM ruby\nCOPY . .\nRUN mv config/live.yml config/database.yml",
                "config/live.yml": "production: {pool: 40}",
            },
            {},
            None,
            40,
        ),
    ],
)
def test_rails(opened, files, env, command, expected):
    assert opened(RAILS | files, env, command) == expected


@pytest.mark.parametrize(("options", "expected"), [("", 9), (", notifier: Oban.Notifiers.PG", 8)])
def test_oban(opened, options, expected):
    config = f"config :a, A.Repo, pool_size: 8\nconfig :a, Oban, repo: A.Repo{options}"
    assert opened({"mix.exs": "{:postgrex}", "config/config.exs": config}) == expected


@pytest.mark.parametrize(
    ("starter", "properties", "expected"),
    [
        ("spring-boot-starter-data-r2dbc", "spring.r2dbc.pool.enabled=false", "unlimited"),
        ("spring-boot-starter-jdbc", "spring.r2dbc.url=${DATABASE_URL}\nspring.r2dbc.pool.max-size=30", "30..40"),
        ("spring-boot-starter-jdbc", "spring.quartz.properties.org.quartz.dataSource.q.URL=${DATABASE_URL}", "10..20"),
        ("micronaut-jdbc-hikari", "datasources.default.maximum-pool-size=13", 13),
    ],
)
def test_jvm(opened, starter, properties, expected):
    assert opened({"pom.xml": starter, "src/main/resources/application.properties": properties}) == expected


@pytest.mark.parametrize(("code", "expected"), [("", 1), ("DB::connection('reports')->select(1);", 2)])
def test_laravel_counts_the_connections_in_use(opened, code, expected):
    config = """<?php return ['default' => env('DB_CONNECTION', 'sqlite'), 'connections' => [
        'sqlite' => ['driver' => 'sqlite'], 'pgsql' => ['driver' => 'pgsql'], 'reports' => ['driver' => 'pgsql']]];"""
    files = {"composer.json": '"laravel/framework": "12"', "config/database.php": config, "app/A.php": f"<?php {code}"}
    assert opened(files, {"DB_CONNECTION": "pgsql"}) == expected
