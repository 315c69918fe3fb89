"""No SQL that a file brings ever runs, whether it is imported or put into the state folder."""

import contextlib
import shutil
import sqlite3

import pytest

from daemon import Daemon, ok, refused, run_program
from stores import CAMERA, sql
from tiny_place import Map, place

WIPE = "AFTER INSERT ON {table} BEGIN DELETE FROM {table} WHERE rowid < new.rowid; END"


def listed(kind, name, text):
    """Straight into the schema, as SQLite's own checks would not allow."""
    return (
        f"PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES ('{kind}', '{name}', '{{table}}', 0, '{text}')"
    )


def edited(old, new):
    update = f"UPDATE sqlite_schema SET sql = replace(sql, '{old}', '{new}') WHERE name = '{{table}}'"
    return f"PRAGMA writable_schema = ON; {update}"


CHANGES = {
    "trigger": f"CREATE TRIGGER tidy {WIPE}",
    "trigger named like statistics": listed("trigger", "sqlite_stat1", f"CREATE TRIGGER sqlite_stat1 {WIPE}"),
    "trigger that matches LIKE": listed("trigger", "sqlite-stat9", f'CREATE TRIGGER "sqlite-stat9" {WIPE}'),
    "view": "CREATE VIEW pragma_quick_check AS SELECT 'ok' AS quick_check",
    "index on an expression": "CREATE INDEX i ON {table} (length({column}))",
    "partial index": "CREATE UNIQUE INDEX i ON {table} ({column}) WHERE {column} > 'z'",
    "default": edited("{column} TEXT", "{column} TEXT DEFAULT (random())"),
    "check": edited("{column} TEXT", "{column} TEXT CHECK (random() > 0)"),
    "generated column": "ALTER TABLE {table} ADD COLUMN g TEXT AS (hex(zeroblob(9)))",
    "virtual table": "CREATE VIRTUAL TABLE v USING fts5 (x)",
    "foreign key": "CREATE TABLE child (id REFERENCES {table} ON DELETE RESTRICT)",
}


def change(path, script, **names):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script.format(**names))


@pytest.fixture(scope="module")
def sound(tmp_path_factory, tiny_models):
    folder = tmp_path_factory.mktemp("sound")
    with Daemon(folder, "--models", tiny_models) as daemon:
        Map(daemon).add(place(1))
        ok(daemon.put("/v1/cameras/c", json=CAMERA), 201)
    return folder / "state"


def test_such_maps_are_refused_and_left_untouched(tmp_path, tiny_models, sound):
    shutil.copytree(sound, tmp_path / "state")
    files = {}
    for number, script in enumerate(CHANGES.values()):
        path = shutil.copy(sound / "maps/site.db", tmp_path / f"state/maps/m{number}.db")
        change(path, script, table="keyframes", column="label")
        files[path] = path.read_bytes()
    with Daemon(tmp_path, "--models", tiny_models) as daemon:
        for path, content in files.items():
            refused(daemon.post_frame(f"/v1/maps/{path.stem}/keyframes", image=place(2)), 503, "tables are not")
            refused(daemon.put("/v1/maps/site/file?replace=true", data=content), 400, "tables are not")
    assert all(path.read_bytes() == content for path, content in files.items())


@pytest.mark.parametrize("name", CHANGES)
def test_such_a_state_file_is_refused(tmp_path, sound, server, name):
    path = shutil.copy(sound / "state.db", tmp_path / "state.db")
    change(path, CHANGES[name], table="documents", column="body")
    content = path.read_bytes()
    result = run_program("perceptd", "--state-dir", tmp_path, "--models", tmp_path, "--listen", "127.0.0.1:0")
    assert (result.returncode, "tables are not" in result.stderr) == (1, True), result.stderr
    assert path.read_bytes() == content
    refused(server.put("/v1/state", data=content), 400, "tables are not")


def test_statistics_are_harmless_and_a_later_trigger_never_acts(tmp_path, tiny_models, sound):
    shutil.copytree(sound, tmp_path / "state")
    for name in ("state.db", "maps/site.db"):
        sql(tmp_path / "state" / name, "ANALYZE")
    with Daemon(tmp_path, "--models", tiny_models) as daemon:
        change(tmp_path / "state/maps/site.db", CHANGES["trigger"], table="keyframes")
        site = Map(daemon)
        site.add(place(2))
        assert [keyframe["id"] for keyframe in site.keyframes()] == ["1", "2"]
        daemon.request("DELETE", site.path + "/keyframes/1")
    assert sql(tmp_path / "state/maps/site.db", "SELECT id FROM appearances") == [(2,)]
