"""KEYS, SCAN, and the commands that Respite turns into scans."""

import pytest

from harness import OK, is_error

FOREIGN = sorted([b"bare", b"prod", b"prod2:k", b"staging:k", b"staging:prod:k"])


@pytest.fixture(autouse=True)
def foreign_keys(direct):
    direct.pipeline(*[("SET", key, 1) for key in FOREIGN])


def fill(client, count):
    assert client.pipeline(*[f"SET k{n} 1" for n in range(count)]) == [OK] * count


def test_patterns_match_bare_names(client):
    client.pipeline("SET a1 1", "SET a2 1", "SET b1 1", "RPUSH match 1", "SET * 1")
    for pattern, keys in [
        ("a*", "a1 a2"),
        ("?1", "a1 b1"),
        ("[^a]1", "b1"),
        ("\\*", "*"),
        ("*:k", ""),
        ("", ""),
    ]:
        assert sorted(client("KEYS", pattern)) == client.scan("MATCH", pattern) == keys.encode().split()
    assert client.scan("MATCH", "a*", "COUNT", 2, "MATCH", "b*") == [b"b1"]
    assert client.scan("TYPE", "list") == client.scan("match", "match") == [b"match"]
    assert client.scan(b"MATCH\0", "*:k") == []


def test_scan_visits_every_key(client):
    fill(client, 500)
    assert client.scan() == sorted(b"k%d" % n for n in range(500))


def test_bad_options_are_redis_own_errors(same_as_redis):
    replies = same_as_redis("SCAN x", "SCAN 0 MATCH", "SCAN 0 COUNT 0", "SCAN 0 NOSUCH 1", "FLUSHDB NOW")
    assert all(map(is_error, replies))


@pytest.mark.parametrize("command", ["FLUSHDB", "FLUSHALL", "FLUSHDB ASYNC", "flushall sync"])
def test_flushing_takes_only_this_environment_and_in_steps(client, upstream, command):
    fill(client, 3000)
    assert client.pipeline("SET before 1", command, "SET after 1") == [OK, OK, OK]
    assert [upstream.calls(each) for each in ("flushdb", "flushall", "keys")] == [0, 0, 0]
    assert [key for key in upstream.keys() if b"__respite__" not in key] == sorted([*FOREIGN, b"prod:after"])


@pytest.mark.standalone
def test_flushdb_takes_one_database_and_flushall_all(same_as_redis):
    replies = same_as_redis(
        *["SET k 0", "SELECT 7", "SET k 7", "SELECT 9", "SET k 9", "FLUSHDB", "DBSIZE", "SELECT 7", "DBSIZE"],
        *["FLUSHALL", "DBSIZE", "SET k again", "SELECT 0", "DBSIZE", "SELECT 7", "RANDOMKEY"],
    )
    assert replies[-1] == b"k"


def test_dbsize_and_randomkey_cover_this_environment(client):
    assert client.pipeline("DBSIZE", "RANDOMKEY") == [0, None]
    fill(client, 2500)
    assert client("DBSIZE") == 2500
    picks = set(client.pipeline(*["RANDOMKEY"] * 20))
    assert len(picks) > 1 and picks <= {b"k%d" % n for n in range(2500)}


def test_randomkey_finds_the_one_key_among_many_foreign_ones(client, direct):
    direct.pipeline(*[f"SET staging:{n} 1" for n in range(5000)])
    assert client.pipeline("SET only 1", *["RANDOMKEY"] * 5) == [OK, *[b"only"] * 5]


@pytest.mark.parametrize("command", ["FLUSHDB", "FLUSHALL", "DBSIZE", "RANDOMKEY"])
def test_they_are_refused_inside_a_transaction(client, upstream, command):
    _, refusal, result = client.pipeline("MULTI", command, "EXEC")
    assert is_error(refusal, "ERR respite:") and is_error(result, "EXECABORT")
    assert upstream.keys() == FOREIGN


def test_info_repeats_the_last_dbsize_and_never_scans(respite, upstream, protocol):
    client = respite.client(protocol=protocol)
    fill(client, 2)
    assert "db0" not in client.info() and client.info("keyspace") == {}
    assert b"db0:" not in client.pipeline("MULTI", "INFO everything", "EXEC")[-1][0]
    assert upstream.calls("scan") == 0
    assert client.pipeline("DBSIZE", "SET later 1") == [2, OK]
    for sections in [[], ["keyspace"], ["everything"]]:
        assert client.info(*sections)["db0"].startswith("keys=2,")
    assert "db0" not in client.info("server")
