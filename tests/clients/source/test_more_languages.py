"""Kotlin, Scala, C# and Rust, and the config that their code reads."""

import pytest

GRADLE = {"build.gradle.kts": 'implementation("com.zaxxer:HikariCP:6")'}
SPRING = {"build.gradle.kts": 'implementation("org.springframework.boot:spring-boot-starter-jdbc")'}
OR_SEVEN = 'System.getenv("N")?.toIntOrNull() ?: 7'
BY_KTOR = 'environment.config.property("db.slots").getString().toInt()'


def kotlin(code, **more):
    return {"src/main/kotlin/Store.kt": code} | {f"src/main/kotlin/{name}.kt": text for name, text in more.items()}


def sized(expression):
    return f"HikariDataSource(HikariConfig().apply {{ maximumPoolSize = {expression} }})"


@pytest.mark.parametrize(
    ("files", "env", "expected"),
    [
        (kotlin("val a = HikariDataSource(HikariConfig())"), {}, 10),
        (kotlin("fun HikariConfig.tune() {\n maximumPoolSize = 50\n}\nval a = HikariDataSource(tuned())"), {}, "50+"),
        (kotlin(f"val a = {sized(3)}\nval threads = Executor().apply {{ maxPoolSize = 50 }}"), {}, 3),
        (kotlin(f"val a = {sized(OR_SEVEN)}"), {}, 7),
        (kotlin(f"val a = {sized(OR_SEVEN)}"), {"N": "31"}, 31),
        (kotlin(f"val a by lazy {{ {sized('SLOTS * 2')} }}", Limits="const val SLOTS = 9"), {}, 18),
        (kotlin("fun open() = HikariDataSource().also { it.maximumPoolSize = 4 }"), {}, 4),
        (
            kotlin("fun open(): X {\n val c = HikariConfig()\n c.maximumPoolSize = 6\n return HikariDataSource(c)\n}"),
            {},
            6,
        ),
        (kotlin(f"fun open(n: Int = 3) = {sized('n')}\nfun main() {{\n open()\n open(n = 8)\n}}"), {}, 11),
        (kotlin(f"object Db {{\n private const val N = 5\n fun open() = {sized('N')}\n}}"), {}, 5),
        (kotlin(f"class Db {{\n val a = {sized('N')}\n companion object {{\n const val N = 12\n }}\n}}"), {}, 12),
        (kotlin(f"class Db(val n: Int) {{\n val a = {sized('n')}\n}}\nfun main() {{\n Db(14)\n}}"), {}, 14),
        (kotlin(f"fun open(c: Settings) = {sized('c.size')}"), {}, "1+"),
        (kotlin(f"val all = tenants().associateWith {{ {sized(5)} }}"), {}, "5+"),
        (kotlin(f"fun main() {{\n for (t in tenants()) {{ {sized(5)} }}\n}}"), {}, "5+"),
        (
            kotlin(f"fun Application.db() = {sized(BY_KTOR)}")
            | {"src/main/resources/application.conf": "db {\n slots = 3\n slots = ${?SLOTS}\n}"},
            {"SLOTS": "17"},
            17,
        ),
    ],
)
def test_kotlin(opened, files, env, expected):
    assert opened(GRADLE | files, env) == expected


def test_a_spring_bean_in_kotlin(opened):
    code = f'@Configuration\nclass Db(@Value("\\${{shop.slots:3}}") val n: Int) {{\n @Bean\n fun a() = {sized("n")}\n}}'
    assert opened(SPRING | kotlin(code) | {"src/main/resources/application.yml": "shop.slots: 21"}) == 21


def scala(library, code="", conf=""):
    files = {"src/main/scala/Db.scala": code, "src/main/resources/application.conf": conf}
    return {"build.sbt": f'libraryDependencies += "x" %% "{library}" % "1"', **files}


def hikari(size):
    return f"object Db {{\n val c = new HikariConfig\n c.setMaximumPoolSize({size})\n new HikariDataSource(c)\n}}"


@pytest.mark.parametrize(
    ("files", "env", "expected"),
    [
        (scala("HikariCP", hikari('sys.env.getOrElse("N", "4").toInt')), {}, 4),
        (scala("HikariCP", hikari('sys.env.get("N").map(_.toInt).getOrElse(4)')), {}, 4),
        (scala("HikariCP", hikari('sys.env.get("N").map(_.toInt).getOrElse(4)')), {"N": "9"}, 9),
        (scala("HikariCP", hikari('ConfigFactory.load().getConfig("a").getInt("n")'), "a.n: 6\nb.n: 1"), {}, 6),
        (scala("slick", conf="shopdb = {\n url = ${DATABASE_URL}\n}"), {}, 20),
        (
            scala("slick", conf='base { numThreads = 8 } # all\ndb = ${base} { url = "jdbc:postgresql://x/y" }'),
            {"DATABASE_URL": False},
            8,
        ),
        (
            scala("play-jdbc", conf="db.default.url=${?DATABASE_URL}\nplay.db.prototype.hikaricp.maximumPoolSize=33"),
            {},
            33,
        ),
        (scala("slick", conf="db { url = ${DATABASE_URL}"), {}, "1+"),
        (scala("slick", conf="db.url = ${DATABASE_URL}"), {"JAVA_OPTS": "-Dconfig.file=/etc/live.conf"}, "1+"),
    ],
)
def test_scala(opened, files, env, expected):
    assert opened(files, env) == expected


@pytest.mark.parametrize(
    ("code", "env", "expected"),
    [
        ("services.AddDbContext<Db>(o => o.UseNpgsql(text));", {}, 100),
        ('var b = new NpgsqlConnectionStringBuilder(config.GetConnectionString("Main")) { MaxPoolSize = 25 };', {}, 25),
        ("var b = new NpgsqlDataSourceBuilder(a);\nb.ConnectionStringBuilder.MaxPoolSize = 9;", {}, 9),
        ('var b = new NpgsqlConnectionStringBuilder(a);\nb.MaxPoolSize = config.GetValue<int>("Db:N", 3);', {}, 40),
        (
            'var b = new NpgsqlConnectionStringBuilder(a);\nb.MaxPoolSize = int.Parse(config["Db:N"]);',
            {"Db__N": "6"},
            6,
        ),
        ('var n = 12;\nvar text = $"{a};Maximum Pool Size={n}";', {}, 12),
        (
            "class A { void F(Options o) { var b = new NpgsqlConnectionStringBuilder(a) { MaxPoolSize = o.N }; } }",
            {},
            "1+",
        ),
    ],
)
def test_csharp(opened, code, env, expected):
    files = {"a.csproj": '<PackageReference Include="Npgsql" />', "appsettings.json": '{"Db": {"N": 40}}'}
    env = {"DATABASE_URL": False, "ConnectionStrings__Main": "Host=db;Database=a", **env}
    assert opened(files | {"Program.cs": code}, env) == expected


def rust(body, library="sqlx", more=""):
    return {"Cargo.toml": f'[dependencies]\n{library} = "1"', "src/main.rs": f"{more}\nasync fn main() {{\n{body}\n}}"}


def sqlx(size):
    return f"let a = PgPoolOptions::new().max_connections({size}).connect(&url).await?;"


CLAP = 'struct Args {\n #[arg(long, env = "N", default_value_t = 15)]\n pub slots: u32,\n}'
FROM_ENV = 'env::var("N").ok().and_then(|v| v.parse::<u32>().ok()).unwrap_or(5)'


@pytest.mark.parametrize(
    ("files", "env", "expected"),
    [
        (rust("let a = PgPool::connect(&url).await?;"), {}, 10),
        (rust(sqlx(FROM_ENV)), {}, 5),
        (rust(sqlx(FROM_ENV)), {"N": "44"}, 44),
        (rust(sqlx('std::env::var("N").unwrap_or_else(|_| "7".to_string()).parse().unwrap()')), {}, 7),
        (rust(sqlx('match env::var("N") { Ok(v) => v.parse()?, Err(_) => 2u32 }')), {}, 2),
        (rust(sqlx("Args::parse().slots"), more=CLAP), {}, 15),
        (rust(sqlx("Args::parse().slots"), more=CLAP), {"N": "3"}, 3),
        (
            rust("db::open(4).await; db::open(6).await;")
            | {"src/db.rs": f"pub async fn open(n: u32) {{ {sqlx('n')} }}"},
            {},
            10,
        ),
        (rust(sqlx(3), more=f"#[cfg(test)]\nmod tests {{ fn t() {{ {sqlx(90)} }} }}"), {}, 3),
        (rust(f"for shard in shards() {{ {sqlx(3)} }}"), {}, "3+"),
        (rust("let a = Pool::builder().max_size(18).build(manager)?;", "diesel", "use diesel::r2d2;"), {}, 18),
        (
            rust(
                "let mut o = ConnectOptions::new(url);\no.max_connections(8);\nDatabase::connect(o).await;",
                "sea-orm",
                "use sea_orm::*;",
            ),
            {},
            8,
        ),
    ],
)
def test_rust(opened, files, env, expected):
    assert opened(files, env) == expected


@pytest.mark.parametrize("saved", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_hocon_as_windows_saves_it(opened, saved):
    conf = 'include "base"\n// the pool\n"db" : {\n  hosts = [\n "a" ]\n  maxConnections: "12",\n}\n'
    files = scala("slick", conf=saved(conf)) | {"src/main/resources/base.conf": saved("db.url = ${DATABASE_URL}\n")}
    assert opened(files) == 12


JAVA_BEAN = "class Db { @Bean X a(Own own) { var c = new HikariDataSource(); c.setMaximumPoolSize(own.getSlots()); } }"
BOUND = '@ConfigurationProperties(prefix = "shop")\n'
IN_JAVA = {"src/main/java/Db.java": JAVA_BEAN, "src/main/java/Own.java": BOUND + "class Own { private int slots = 4; }"}


@pytest.mark.parametrize(
    ("files", "properties", "expected"),
    [
        (IN_JAVA, "shop.slots=26", 26),
        (IN_JAVA, "till.slots=26", 4),
        (IN_JAVA | {"src/main/java/Other.java": "class Other { private int slots; }"}, "shop.slots=26", "1+"),
        (
            kotlin(f"@Bean\nfun a(o: Own) = {sized('o.slots')}", Own=BOUND + "class Own(val slots: Int)"),
            "shop.slots=7",
            7,
        ),
    ],
)
def test_properties_that_spring_binds_to_a_class(opened, files, properties, expected):
    assert opened(SPRING | files | {"src/main/resources/application.properties": properties}) == expected


def test_rust_pools_go_to_the_urls_that_envy_reads(scanned):
    opening = "PgPoolOptions::new().max_connections({}).connect_with(PgConnectOptions::from_str(&c.{})?.a(1)).await;"
    body = "let c = envy::from_env::<C>()?;" + opening.format(7, "database_url") + opening.format(3, "audit_db_url")
    env = {"DATABASE_URL": "postgres://a.internal/a", "AUDIT_DB_URL": "postgres://b.internal/b"}
    found = scanned(rust(body), env)
    assert sum(connection["per_instance"]["high"] for connection in found) == 10
