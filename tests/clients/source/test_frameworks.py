import pytest

BOOT = {"pom.xml": "<project><artifactId>spring-boot-starter-data-jpa</artifactId></project>"}
RESOURCES = "src/main/resources/"
PROFILES = """
    spring:
      datasource.hikari.maximum-pool-size: ${SLOTS:${SPARE:5}}
      profiles.group.live: [big]
    ---
    spring.config.activate.on-profile: big & !thrifty
    spring.datasource.hikari.maximumPoolSize: 40
"""


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, 5),
        ({"SPARE": "6"}, 6),
        ({"SLOTS": None}, "1+"),
        ({"SPRING_PROFILES_ACTIVE": "big"}, 40),
        ({"SPRING_PROFILES_ACTIVE": "live"}, 40),
        ({"SPRING_PROFILES_ACTIVE": "big,thrifty"}, 5),
        ({"SPRING_PROFILES_ACTIVE": "big, eu"}, 22),
        ({"SPRING_PROFILES_ACTIVE": None}, "1+"),
        ({"SPRING_PROFILES_ACTIVE": "big", "SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE": "7"}, 7),
        ({"JAVA_TOOL_OPTIONS": "-Dspring.datasource.hikari.maximum-pool-size=8"}, 8),
        ({"SPRING_APPLICATION_JSON": '{"spring": {"datasource.hikari.maximumPoolSize": 9}}'}, 9),
        ({"SPRING_CONFIG_IMPORT": "configserver:http://config"}, "1+"),
    ],
)
def test_spring_properties(opened, env, expected):
    files = {
        **BOOT,
        f"{RESOURCES}application.yml": PROFILES,
        f"{RESOURCES}application-eu.properties": "spring.datasource.hikari.maximum_pool_size = \\\n  22",
        "src/test/resources/application.yml": "spring.datasource.hikari.maximum-pool-size: 99",
    }
    assert opened(files, env) == expected


def test_spring_without_config(opened):
    assert opened(BOOT) == 10
    assert opened({f"{RESOURCES}db.properties": "spring.datasource.hikari.maximum-pool-size=70"}) == "1+"


def test_broken_config_is_unknown(opened):
    assert opened({**BOOT, f"{RESOURCES}application.yml": "spring: [\n"}) == "1+"


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("@Bean DataSource d() { var c = new HikariConfig(); return new HikariDataSource(c); }", 10),
        (
            "static final int N = 3; @Bean D d() { var c = new HikariConfig(); c.setMaximumPoolSize(N * 2);"
            " return new HikariDataSource(c); }",
            6,
        ),
        (
            '@Value("${shop.maximum-pool-size:2}") int n;'
            " @Bean D d() { var d = new HikariDataSource(); d.setMaximumPoolSize(n); return d; }",
            13,
        ),
        ("int n = 4; @Bean D d() { var d = new HikariDataSource(); d.setMaximumPoolSize(n); return d; }", "1+"),
        ('@Bean @ConfigurationProperties(prefix = "shop") D d() { return DataSourceBuilder.create().build(); }', 13),
        ("@Bean D d() { return new HikariDataSource(new HikariConfig(properties)); }", "1+"),
        ('@Bean @Profile("local") D d() { return new HikariDataSource(); }', 30),
    ],
)
def test_spring_beans_replace_the_automatic_pool(opened, members, expected):
    files = {
        **BOOT,
        f"{RESOURCES}application.properties": "spring.datasource.hikari.maximumPoolSize=30\nshop.maximumPoolSize=13",
        "src/main/java/com/example/Db.java": f"class Db {{ {members} }}",
    }
    assert opened(files) == expected


def test_hikari_without_spring(opened):
    size = 'Integer.parseInt(System.getenv().getOrDefault("N", Sizes.DB))'
    files = {
        "build.gradle": "implementation 'com.zaxxer:HikariCP:5.1.0'",
        "src/main/java/Db.java": f"class Db {{ Db() {{ new HikariDataSource().setMaximumPoolSize({size}); }} }}",
        "src/main/java/Sizes.java": 'class Sizes { static final String DB = "12"; }',
    }
    assert (opened(files), opened(files, {"N": "4"})) == (12, 4)


@pytest.mark.parametrize(
    ("version", "properties", "expected"),
    [
        ("3.15.1", "", 20),
        ("3.32.0", "", 50),
        ("", "", "20..50"),
        ("3.15.1", "%prod.quarkus.datasource.jdbc.max-size=8\nquarkus.datasource.jdbc.max-size=4", 8),
        ("3.15.1", "%dev.quarkus.datasource.jdbc.max-size=8", 20),
        ("3.15.1", 'quarkus.datasource.jdbc.max-size=4\nquarkus.datasource."audit".jdbc.max-size=3', 7),
    ],
)
def test_quarkus(opened, version, properties, expected):
    pom = f"<quarkus.platform.version>{version}</quarkus.platform.version><a>quarkus-jdbc-postgresql</a>"
    assert opened({"pom.xml": pom, f"{RESOURCES}application.properties": properties}) == expected


@pytest.mark.parametrize(
    ("version", "production", "env", "expected"),
    [
        ("7.2.0", "adapter: postgresql", {"RAILS_MAX_THREADS": "9"}, 5),
        ("7.2.0", "pool: <%= ENV.fetch('RAILS_MAX_THREADS') { 4 } %>", {}, 4),
        ("7.2.0", "pool: <%= ENV.fetch('RAILS_MAX_THREADS', 4).to_i + 2 %>", {"RAILS_MAX_THREADS": "9"}, 11),
        ("7.2.0", "pool: <%= ENV['N'] || ENV['M'] || 3 %> # why", {"M": "8"}, 8),
        ("7.2.0", "pool: <%= ENV['N'] || 3 %>", {"N": None}, "1+"),
        ("7.2.0", "pool: <%= [ENV['N'].to_i, 6].max %>", {}, 6),
        ("7.2.0", "pool: <%= ENV['N'].presence || 7 %>", {"N": ""}, 7),
        ("7.2.0", "pool: <%= Settings.pool %>", {}, "1+"),
        ("7.2.0", "pool: <%= Sidekiq.server? ? 25 : 5 %>", {}, "5..25"),
        ("7.2.0", "<% n = Integer(ENV['N'] || 2) %>\n  pool: <%= n * 3 %>", {}, 6),
        ("7.2.0", "<% if ENV['N'] %>\n  pool: 30\n  <% else %>\n  pool: 3\n  <% end %>", {}, 3),
        ("7.2.0", "<% if big? %>\n  pool: 30\n  <% end %>", {}, "1+"),
        ("7.2.0", "pool: 4", {"DATABASE_URL": "postgres://db/app?pool=12"}, 12),
        ("7.2.0", "pool: <%= ENV['N'] %>", {}, 5),
        ("8.1.0", "max_connections: <%= ENV['N'] %>", {}, "unlimited"),
        ("8.1.0", "primary: &p {pool: 4}\n  cache: {<<: *p}\n  queue: {<<: *p, pool: 2}", {}, 10),
    ],
)
def test_rails(opened, version, production, env, expected):
    files = {
        "Gemfile.lock": f"GEM\n  specs:\n    activerecord ({version})",
        "config/database.yml": f"development:\n  pool: 99\nproduction:\n  {production}\n",
    }
    assert opened(files, {"RAILS_ENV": "production", **env}) == expected


def test_a_fallback_in_erb_is_cited(scanned):
    files = {
        "Gemfile": "gem 'rails'",
        "config/database.yml": "<%# two\nlines %>\nproduction:\n  pool: <%= ENV['N'] || 3 %>",
    }
    (connection,) = scanned(files)
    assert connection["pool"]["source"] == {"file": "app/config/database.yml", "line": 4}


@pytest.mark.parametrize(("env", "expected"), [({}, 24), ({"POOL_SIZE": "4"}, 8)])
def test_ecto(opened, env, expected):
    runtime = """
        if config_env() == :prod do
          config :shop, Shop.Repo,
            url: System.get_env("DATABASE_URL") || raise("unset"),
            pool_size: String.to_integer(System.get_env("POOL_SIZE") || "12"),
            pool_count: 2
        end
    """
    files = {
        "mix.exs": '[{:postgrex, ">= 0"}]',
        "config/runtime.exs": runtime,
        "config/dev.exs": "config :shop, Shop.Repo, pool_size: 99",
    }
    assert opened(files, env) == expected


@pytest.mark.parametrize(
    ("options", "code", "expected"),
    [
        ("", "", 100),
        ("Maximum Pool Size=20", "", 20),
        ("Pooling=false", "", "unlimited"),
        ("", "b.MaxPoolSize = n;", "1+"),
    ],
)
def test_npgsql(opened, options, code, expected):
    files = {
        "Shop.csproj": '<PackageReference Include="Npgsql.EntityFrameworkCore.PostgreSQL" />',
        "appsettings.json": f'{{ // shop\n"ConnectionStrings": {{"Main": "Host=db;Database=shop;{options}"}} }}',
        "Program.cs": code,
    }
    assert opened(files, {"DATABASE_URL": False}) == expected


def test_laravel_holds_one_for_each_child(opened):
    assert opened({"composer.json": '{"require": {"laravel/framework": "^12"}}'}, command=["php-fpm"]) == 5


def test_rails_resized_by_an_initializer(opened):
    files = {
        "Gemfile": "gem 'rails'",
        "config/database.yml": "production:\n  pool: 5",
        "config/initializers/pool.rb": "ActiveRecord::Base.establish_connection(settings.merge(pool: threads + 2))",
    }
    assert opened(files) == "1+"


def test_a_conditional_line_that_has_no_bearing_on_the_pool(opened):
    config = "production:\n  adapter: postgresql\n  pool: 9\n  <%% if RUBY_PLATFORM =~ /mac/ %%>%s<%% end %%>\n"
    assert opened({"Gemfile": "gem 'rails'", "config/database.yml": config % "gssencmode: disable"}) == 9
    assert opened({"Gemfile": "gem 'rails'", "config/database.yml": config % "max_connections: 50"}) == "1+"


def test_dotnet_with_a_variable_of_its_own(opened):
    project = {"Api.csproj": '<PackageReference Include="Npgsql" Version="8.0.0" />', "Program.cs": ""}
    assert opened(project, {"DATABASE_URL": False, "CONNECTION_STRING": "Host=db;Database=shop;Username=u"}) == 100


def test_doctrine_opens_one_connection_a_process(opened):
    assert opened({"composer.json": '{"require": {"doctrine/orm": "^3"}}'}) == 1


def test_spring_with_its_data_source_turned_off_is_no_client(scanned):
    off = "spring.autoconfigure.exclude=org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration"
    assert len(scanned(BOOT, {"DATABASE_URL": False})) == 1
    assert scanned({**BOOT, f"{RESOURCES}application.properties": off}, {"DATABASE_URL": False}) == []
