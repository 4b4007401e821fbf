"""Sizes that come from flags, viper and convict."""

import pytest

MODULE = {"go.mod": "module shop\nrequire github.com/lib/pq v1.10.9\nrequire github.com/spf13/viper v1.19.0"}
HEAD = 'package main\nimport (\n"database/sql"\n"flag"\n"github.com/spf13/viper"\n)\n'


def go(top, size, first=""):
    opening = f'{first}\ndb, _ := sql.Open("postgres", u)\ndb.SetMaxOpenConns({size})'
    return {**MODULE, "main.go": f"{HEAD}{top}\nfunc main() {{\n{opening}\n}}\n"}


@pytest.mark.parametrize(
    "files",
    [
        go('var slots = flag.Int("slots", 9, "")', "*slots"),
        go("", "c.db.slots", 'var c config\nflag.IntVar(&c.db.slots, "slots", 9, "")\nflag.Parse()'),
        go('func init() { root.Flags().IntVarP(&slots, "slots", "s", 9, "") }\nvar slots int', "slots"),
    ],
)
@pytest.mark.parametrize(("arguments", "expected"), [([], 9), (["--slots", "30"], 30), (["-slots=$(N)"], "1+")])
def test_go_flags(opened, files, arguments, expected):
    assert opened(files, {"N": None}, ["/shop", *arguments]) == expected


VIPER = 'func load() {\nviper.SetDefault("db.slots", 9)\n%s\n}\ntype Db struct {\nSlots int `mapstructure:"slots"`\n}'
BY_ENV = 'viper.SetEnvPrefix("shop")\nviper.SetEnvKeyReplacer(r)\nviper.AutomaticEnv()'


@pytest.mark.parametrize("size", ['viper.GetInt("db.slots")', "settings().Db.Slots"])
@pytest.mark.parametrize(
    ("set_up", "expected"),
    [
        ("", 9),
        (BY_ENV, 30),
        ('viper.BindEnv("db.slots", "SHOP_DB_SLOTS")', 30),
        ("viper.ReadInConfig()", 14),
        ("viper.SetConfigName(stage)\nviper.ReadInConfig()", "1+"),
        ('viper.Set("db.slots", n)', "1+"),
    ],
)
def test_viper(opened, size, set_up, expected):
    files = {**go(VIPER % set_up, size), "conf/config.yaml": "db: {slots: 14}"}
    assert opened(files, {"SHOP_DB_SLOTS": "30"}) == expected


@pytest.mark.parametrize("options", ["{ max: config.get('db.max') }", "config.get('db')", "config.getProperties().db"])
@pytest.mark.parametrize(
    ("more", "env", "expected"),
    [
        ("config.validate()", {}, 6),
        ("config.loadFile(`./config/${process.env.STAGE}.json`)", {"STAGE": "live"}, 14),
        ("config.loadFile(`./config/live.json`)", {"SLOTS": "30"}, 30),
        ("config.loadFile(somewhere())", {}, "1+"),
        ("if (big()) config.set('db.max', 20)", {}, "6..20"),
    ],
)
def test_convict(opened, options, more, env, expected):
    schema = "{ db: { max: { format: 'nat', default: 6, env: 'SLOTS' } } }"
    files = {
        "package.json": '{"dependencies": {"pg": "8", "convict": "6"}}',
        "config.js": f"const config = require('convict')({schema});\n{more};\nmodule.exports = config;",
        "config/live.json": '{"db": {"max": 14}}',
        "db.js": f"const {{ Pool }} = require('pg'), config = require('./config');\nnew Pool({options});",
    }
    assert opened(files, env) == expected
