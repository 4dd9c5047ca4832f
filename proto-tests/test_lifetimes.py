"""How long a key in `caches` lives, whichever command wrote it."""

import json
import time
from datetime import datetime, timedelta, timezone

import pytest

from harness import OK, QUEUED, eventually, is_error

KEY, STORED = "c:{a}", "prod:c:{a}"
SOURCES = ["SET {a}s v", "RPUSH {a}l 1 2", "SADD {a}set 1", "ZADD {a}z 1 m"]
STRING_WRITES = [
    *["SET K v", "SET K v NX", "SET K v GET", "SET K v NX GET", "SET K v KEEPTTL", "SETNX K v", "GETSET K v"],
    *["MSET K v {a}other w", "MSETNX K v", "APPEND K v", "INCR K", "SETBIT K 1 1", "BITOP NOT K {a}s"],
    *["COPY {a}s K", "RENAME {a}s K"],
]
OTHER_WRITES = [
    *["HSET K f v", "LPUSH K v", "XADD K 1-1 f v", "LMOVE {a}l K LEFT LEFT", "SUNIONSTORE K {a}set"],
    *["ZUNIONSTORE K 1 {a}z", "SORT {a}l STORE K", "BLMOVE {a}l K LEFT LEFT 0", "BRPOPLPUSH {a}l K 0"],
]


def on_key(*commands):
    return [[KEY if word == "K" else word for word in command.split()] for command in commands]


def run(client, *commands):
    return client.pipeline(*on_key(*commands))


def lives(direct, seconds):
    """Whether Redis will keep the key that long, give or take a slow test."""
    left = direct("PTTL", STORED) / 1000
    assert seconds - 30 < left <= seconds
    return True


@pytest.mark.parametrize("in_transaction", [False, True])
@pytest.mark.parametrize(
    "cache, for_strings, for_others",
    [
        ({"ttl": "1000s"}, 1000, 1000),
        ({"max_age": "2000s"}, 2000, 2000),
        ({"ttl": "1000s", "stale_for": "500s"}, 1500, 1000),
    ],
)
def test_every_write_gets_a_lifetime_and_its_usual_reply(
    start_caching, direct, redis, protocol, in_transaction, cache, for_strings, for_others
):
    client, private = start_caching(**cache).client(protocol=protocol), redis.client(protocol=protocol)
    for write in STRING_WRITES + OTHER_WRITES:
        commands = [
            "DEL K {a}l",
            *SOURCES,
            *(["MULTI", write, "PING", "EXEC"] if in_transaction else [write]),
        ]
        assert run(client, *commands) == run(private, *commands), write
        assert lives(direct, for_strings if write in STRING_WRITES else for_others), write


def test_keys_that_a_write_only_reads_or_that_are_in_no_cache_keep_their_expiry(start_caching, direct):
    client = start_caching(ttl="1000s").client()
    direct("SADD", "prod:c:{a}source", 1)
    assert run(client, "SUNIONSTORE K c:{a}source", "MSET c:1 v plain w c:2 x") == [1, OK]
    assert [direct("TTL", name) for name in ["prod:c:{a}source", "prod:plain"]] == [-1, -1]
    assert direct("TTL", "prod:c:1") > 0 and direct("TTL", "prod:c:2") > 0
    assert client("MGET", "c:1", "plain", "c:2") == [b"v", b"w", b"x"]


def test_the_ttl_neither_replaces_an_expiry_nor_follows_a_write_that_did_nothing(start_caching, direct):
    client = start_caching(ttl="1000s").client()
    assert run(client, "SET K 1 EX 5000", "SET K 2", "SET K 3 XX GET", "INCR K") == [OK, OK, b"2", 4]
    assert lives(direct, 5000)
    assert run(client, "PERSIST K") == [1]
    assert lives(direct, 1000)
    direct("PERSIST", STORED)
    assert run(client, "SET K v NX", "SET K v NX GET", "SETNX K v") == [None, b"4", 0]
    assert direct("TTL", STORED) == -1


@pytest.mark.parametrize("cache", [{"ttl": "1h"}, {"max_age": "1h", "stale_for": "1m"}])
def test_bad_commands_get_the_errors_of_redis(start_caching, redis, cache):
    commands = [
        *["SET K v EX 0", "SET K v EX x", "SET K v PX 9223372036854775807", "SET K v NX XX", "SETEX K -1 v"],
        *["MSET K v K", "EXISTS K", "RPUSH K v", "SET K v GET", "GETSET K v", "INCR K", "GETEX K EX 5"],
        *["EXPIRE K x", "EXPIRE K 5 NX XX", "EXPIRE K 5 NOSUCH", "GETEX K EX 0", "GETEX K KEEPTTL", "LLEN K"],
    ]
    assert run(start_caching(**cache).client(), *commands) == run(redis.client(), *commands)


def test_a_full_redis_gives_its_own_error(start_caching, redis):
    client = start_caching(redis, ttl="1h").client()
    redis.client()("CONFIG", "SET", "maxmemory", 1)
    for reply in run(client, "SET K v", "SET K v GET", "HSET K f v", "MSET K v c:2 w"):
        assert is_error(reply, "OOM"), reply


def test_options_of_newer_servers(start_caching, direct):
    client = start_caching(ttl="1000s").client()
    if is_error(client("SET", "probe", "v", "IFEQ", "x")):
        pytest.skip("this server has no SET IFEQ")
    direct("SET", STORED, "")
    assert client("SET", KEY, "v", "IFEQ", "x") is None and direct("TTL", STORED) == -1
    assert client("SET", KEY, "v", "IFEQ", "") == OK and lives(direct, 1000)
    if not is_error(client("MSETEX", 1, "probe", "v")):
        assert run(client, "MSETEX 2 K v {a}other w EX 300") == [1] and lives(direct, 300)
        assert run(client, "MSETEX 1 K v XX") == [1] and lives(direct, 1000)


def test_writes_that_leave_no_expiry_are_counted(start_caching):
    respite = start_caching()
    run(respite.client(), "SET K v EX 100", "SET K w", "SETNX K x", "SET plain v")
    assert respite.metric("respite_writes_without_ttl_total", cache="c") == 0
    run(respite.client(), "PERSIST K", "SET K v", "SET K v GET", "MSET K v", "HSET c:h f v")
    assert respite.metric("respite_writes_without_ttl_total", cache="c") == 5


def test_nothing_outlives_max_age(start_caching, direct):
    client = start_caching(max_age="1000s").client()
    for write in ["SET K v EX 9000", "SET K v EXAT 99999999999", "PSETEX K 9000000 v"]:
        assert run(client, write) == [OK] and lives(direct, 1000)
    assert run(client, "SET {a}s v EX 9000", "RENAME {a}s K") == [OK, OK] and lives(direct, 1000)

    assert run(client, "EXPIRE K 500") == [1] and lives(direct, 500)
    expiry = direct("PEXPIRETIME", STORED)
    attempts = ["EXPIRE K 900", "EXPIREAT K 99999999999 GT", "PERSIST K", "GETEX K EX 900", "GETEX K PERSIST"]
    assert run(client, *attempts, "APPEND K v") == [1, 1, 1, b"v", b"v", 2]
    assert direct("PEXPIRETIME", STORED) == expiry
    assert run(client, "EXPIRE K 0", "EXISTS K") == [1, 0]


def test_the_recompute_is_taken_from_the_budget(start_caching, direct):
    client = start_caching(max_age="1000s").client()
    assert client("GET", KEY) is None
    assert client.is_silent(0.3)
    assert client("SET", KEY, "v", "EX", 9000) == OK
    assert direct("PTTL", STORED) < 1000_000 - 250


def test_a_pool_that_swaps_connections_gains_no_budget(start_caching, direct):
    respite = start_caching(max_age="1000s", wait="300ms")
    first, second = respite.client(), respite.client()
    assert [first("GET", KEY), second("GET", KEY)] == [None, None]
    for client in second, first:
        assert client("SET", KEY, "v", "EX", 9000) == OK
        assert direct("PTTL", STORED) < 1000_000 - 250


def test_a_fill_with_no_budget_left_is_discarded(start_caching, direct):
    respite = start_caching(max_age="200ms")
    client = respite.client()
    assert client("GET", KEY) is None
    assert client.is_silent(0.3)
    assert run(client, "SET K v EX 9000", "EXISTS K") == [OK, 0]
    assert respite.metric("respite_refreshes_total", cache="c", trigger="miss", result="discarded") == 1


def test_jitter_spreads_expiries_and_never_lengthens_one(start_caching, direct):
    client = start_caching(ttl="10000s", jitter="50%").client()
    for write in ["SET c:{} v EX 10000", "SETNX c:{}n v", "HSET c:{}h f v", "EXPIRE c:{} 10000"]:
        client.pipeline(*(write.format(number) for number in range(60)))
        left = [direct("TTL", "prod:" + write.format(number).split()[1]) for number in range(60)]
        assert 4900 < min(left) < 7000 and 8000 < max(left) <= 10000, write


def test_the_app_sees_its_own_expiry_and_redis_keeps_the_key_longer(start_caching, direct):
    client = start_caching(stale_for="500s").client()
    for write in ["SET K v EX 1000", "SETEX K 1000 v", "EXPIRE K 1000", "GETEX K PX 1000000", "SET K w"]:
        run(client, write)
        assert lives(direct, 1500), write
        assert 970 < client("TTL", KEY) <= 1000 and 970_000 < client("PTTL", KEY) <= 1000_000
    assert run(client, "EXPIREAT K 99999999999", "EXPIRETIME K", "TTL c:none") == [1, 99999999999, -2]
    assert run(client, "DEL K", "HSET K f v", "EXPIRE K 1000") == [1, 1, 1]
    assert lives(direct, 1000) and client("TTL", KEY) > 970


def test_a_move_that_had_to_block_gets_a_lifetime(start_caching, direct):
    mover = start_caching(ttl="1000s").client().hold("BLMOVE", "{a}l", KEY, "LEFT", "LEFT", 0)
    assert direct("RPUSH", "prod:{a}l", "job") == 1
    assert mover.read() == b"job" and lives(direct, 1000)


def test_an_expiry_that_a_key_brings_along_stays_its_deadline(start_caching, direct, protocol):
    client = start_caching(stale_for="500s").client(protocol=protocol)
    for write in ["RENAME {a}s K", "RENAMENX {a}s K", "COPY {a}s K"]:
        assert run(client, "DEL K", "SET {a}s v EX 1000", write)[2] in (OK, 1)
        assert lives(direct, 1500), write
    assert run(client, "COPY {a}s K", "RENAMENX {a}s K") == [0, 0] and lives(direct, 1500)
    assert run(client, "RENAME K c:{a}2", "RENAME c:{a}2 K") == [OK, OK] and lives(direct, 1500)
    assert client("RESTORE", KEY, 2000_000, client("DUMP", KEY), "REPLACE") == OK and lives(direct, 2500)
    assert is_error(client("RESTORE", KEY, 5, client("DUMP", KEY)), "BUSYKEY") and lives(direct, 2500)
    assert client("RENAME", KEY, "{a}out") == OK and 1970 < client("TTL", "{a}out") <= 2000
    assert is_error(client("RENAME", "{a}none", KEY), "ERR no such key")
    assert run(client, "RPUSH {a}l 1", "EXPIRE {a}l 1000", "RENAME {a}l K")[2] == OK and lives(direct, 1000)
    if not is_error(client("MSETEX", 1, "probe", "v")):
        assert run(client, "MSETEX 1 K v XX EX 300") == [1] and lives(direct, 800)
        assert run(client, "MSETEX 1 K v XX KEEPTTL") == [1] and lives(direct, 800)


def test_past_the_deadline_only_a_set_starts_a_new_lifetime(start_caching, direct):
    client = start_caching(ttl="1000s", stale_for="500s").client()
    direct("SET", STORED, "old", "EX", 400)
    assert run(client, "TTL K", "PTTL K", "EXISTS K", "EXPIRE K 900", "PERSIST K") == [0, 0, 1, 1, 1]
    assert lives(direct, 400)
    for write in ["SET K new", "SET K new NX", "SETNX K new", "SET K new KEEPTTL", "SET K new XX"]:
        direct("SET", STORED, "old", "EX", 400)
        assert run(client, write)[0] in (OK, 1)
        assert direct("GET", STORED) == b"new" and lives(direct, 1500), write
    assert run(client, "SET K newer NX") == [None]


@pytest.mark.parametrize("write", ["SET K new", "SET K new NX", "SETNX K new", "SET K new NX EX 1000"])
def test_the_refresher_replaces_the_value_and_restarts_its_lifetime(start_caching, direct, write):
    client = start_caching(ttl="1000s", refresh_before="200s").client()
    direct("SET", STORED, "old", "EX", 100)
    eventually(lambda: client("GET", KEY) is None)
    assert run(client, write)[0] in (OK, 1)
    assert direct("GET", STORED) == b"new" and lives(direct, 1000)


def test_every_write_to_a_daily_key_expires_with_its_day(start_caching, direct):
    client = start_caching(match="c:{date}", daily={"zone": "UTC", "grace": "1h"}).client()
    day = datetime.fromtimestamp(time.time() // 86400 * 86400, timezone.utc) + timedelta(days=2)
    key, end = f"c:{day:%Y%m%d}", (day + timedelta(hours=25)).timestamp()
    for write in ["SET {} 1 EX 5", "INCR {}", "EXPIRE {} 5", "PERSIST {}", "GETEX {} EX 5", "MSET {} 1"]:
        assert not is_error(client(*write.format(key).split()))
        assert direct("EXPIRETIME", f"prod:{key}") == end, write
    for name in ["c:20200101", "c:29990230", "c:soon"]:
        assert is_error(client("SET", name, "v"), "ERR respite:")
        assert is_error(client("HSET", name, "f", "v"), "ERR respite:")
        assert client("DEL", name) == 0


ASCENDING_VERSIONS = {
    "numbers": [-2, -1.5, 0, 9, 10, 10.25, 2**53 + 1, 1799999999999999999, 1800000000000000000],
    "times": [
        *["1969-12-31T23:59:59Z", "2024-02-29T23:59:59Z", "2024-03-01T05:30:00+05:30"],
        *["2024-03-01t00:00:00.000000001z", "2024-03-01T00:00:00.1Z", "2024-02-29T19:00:01-05:00"],
        *["2024-12-31T23:59:59Z", "2025-01-01 00:00:00Z"],
    ],
}


@pytest.mark.parametrize("kind", ASCENDING_VERSIONS)
def test_an_older_version_never_overwrites_a_newer_one(start_caching, direct, kind):
    respite = start_caching(version_field="/rows/0/a~1b", ttl="1000s")
    client = respite.client()
    values = [json.dumps({"rows": [{"a/b": version}]}).encode() for version in ASCENDING_VERSIONS[kind]]
    for older, newer in zip(values, values[1:]):
        replies = client.pipeline(("SET", KEY, older), ("SET", KEY, newer), ("SETEX", KEY, 5, older))
        assert replies == [OK] * 3
        assert client.pipeline("MULTI", ("MSET", KEY, older, "{a}plain", 1), "EXEC") == [OK, QUEUED, [OK]]
        assert direct("GET", STORED) == newer and lives(direct, 1000)
    assert respite.metric("respite_outdated_writes_total", cache="c") == 2 * (len(values) - 1)


def test_a_write_whose_version_is_unknown_is_refused(start_caching, direct):
    client = start_caching(version_field="/v").client()
    direct("SET", STORED, "from before there were versions")
    assert client("SET", KEY, '{"v": 1}') == OK
    for value in [
        "",
        "5",
        "{",
        "{}",
        '{"v": null}',
        '{"v": [2]}',
        '{"v": "2"}',
        '{"v": "2030-01-01"}',
        '{"v": "2030-13-01T00:00:00Z"}',
        '{"v": "2030-01-01T00:00:00.Z"}',
        '{"v": "2030-01-01T00:00:00.5"}',
        b"\xff\0",
    ]:
        assert is_error(client("SET", KEY, value), "ERR respite:", "version_field"), value
        reply = client("MSET", "c:{a}good", '{"v": 1}', KEY, value, "{a}plain", 1)
        assert is_error(reply, "ERR respite:", "version_field"), value
        assert client("EXISTS", "c:{a}good", "{a}plain") == 0
    assert is_error(client("APPEND", KEY, " "), "ERR respite:", "version_field")
    assert client("SET", KEY, '{"v": 1, "same": true}', "GET") == b'{"v": 1}'
    assert json.loads(client("GET", KEY))["same"]
