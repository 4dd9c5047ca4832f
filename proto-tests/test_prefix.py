"""Keys gain the prefix on the way in and lose it on the way out."""

import pytest

from harness import OK, is_error

ODD_KEYS = [
    b"\xef",
    b"\xee",
    b"",
    b"a\0b",
    b"a\0c",
    b"a\r\nb",
    b"%s%n",
    b"*",
    b"[a]\\",
    b"prod:k",
    b"k" * 70_000,
]


def test_two_environments_share_a_server_and_nothing_else(start_respite, upstream):
    prod, staging = start_respite().client(), start_respite(environment="staging").client()
    assert prod("SET", "k", "live") == staging("SET", "k", "test") == OK
    assert (prod("GET", "k"), staging("GET", "k")) == (b"live", b"test")
    assert staging.pipeline("GET prod:k", "KEYS *", "DEL prod:k", "FLUSHALL") == [None, [b"k"], 0, OK]
    assert upstream.keys() == [b"prod:k"]


def test_keys_are_bytes_and_always_prefixed(client, upstream):
    for number, key in enumerate(ODD_KEYS):
        assert client("RPUSH", key, number) == 1
    assert upstream.keys() == sorted(b"prod:" + key for key in ODD_KEYS)
    assert sorted(client("KEYS", "*")) == client.scan() == sorted(ODD_KEYS)
    for number, key in enumerate(ODD_KEYS):
        assert client("BLPOP", key, 1) == [key, b"%d" % number]


def test_values_that_look_like_names_are_left_alone(same_as_redis):
    replies = same_as_redis(
        *["SET k prod:v", "GET k", "RPUSH q prod:a prod:b", "BLPOP q 1", "LMPOP 1 q LEFT", "ECHO prod:e"],
        *["HSET h prod:f prod:v", "HSCAN h 0 MATCH prod:*", "XADD x 1-1 prod:f prod:v", "XREAD STREAMS x 0"],
    )
    assert replies[3] == [b"q", b"prod:a"]


@pytest.mark.standalone
@pytest.mark.parametrize("transaction", [False, True])
def test_replies_name_bare_keys(same_as_redis, transaction):
    same_as_redis("RPUSH q 1 2 3 4", "ZADD z 1 a 2 b 3 c 4 d", "XADD x 1-1 f v", "XADD y 1-1 f v")
    commands = [
        *["BLPOP none q 1", "BRPOP q 1", "LMPOP 2 none q LEFT", "BLMPOP 1 1 q RIGHT", "LMPOP 1 q LEFT"],
        *["BZPOPMIN z 1", "BZPOPMAX z 1", "ZMPOP 1 z MIN", "BZMPOP 1 1 z MAX", "XREAD STREAMS x y 0 0"],
        *["XGROUP CREATE x g 0", "XREADGROUP GROUP g c STREAMS x >", "KEYS x", "SCAN 0 MATCH y COUNT 1000"],
        *["XREADGROUP GROUP nosuch c STREAMS x >", "XPENDING y nosuch", "XGROUP SETID y nosuch 0"],
        *["XINFO CONSUMERS y nosuch", "XCLAIM y nosuch c 0 1-1", "XAUTOCLAIM y nosuch c 0 0"],
    ]
    replies = same_as_redis("MULTI", *commands, "EXEC")[-1] if transaction else same_as_redis(*commands)
    assert replies[0] == [b"q", b"1"] and is_error(replies[-1], "NOGROUP", "'y'")


@pytest.mark.standalone
def test_an_error_loses_the_prefix_and_nothing_else(same_as_redis):
    replies = same_as_redis(
        "XPENDING prod:x g", "XPENDING x prod:g", ("EVAL", "return {err='MINE prod:x'}", 0)
    )
    assert is_error(replies[0], "NOGROUP", "'prod:x'")


@pytest.mark.standalone
def test_sort_patterns_are_confined(same_as_redis, direct, upstream):
    direct("MSET", "w_1", 1, "w_2", 2, "o_1", "leak", "staging:o_1", "leak")
    replies = same_as_redis(
        *["RPUSH l 1 2", "MSET w_1 2 w_2 1 o_1 one o_2 two", "HSET h_1 f x", "SORT l BY w_* GET o_* GET #"],
        *["SORT_RO l by nosort get h_*->f get staging:o_*", "SORT l LIMIT 0 1 GET store ALPHA DESC"],
        *["SORT l STORE first STORE last", ("SORT", "l", b"STORE\0x", "hidden"), "EXISTS first last hidden"],
        *["SORT l BY", "SORT l STORE", ("SORT", "l", "GET", b"#\0"), "SORT l GET ## GET *"],
    )
    assert replies[3] == [b"two", b"2", b"one", b"1"]
    assert len([key for key in upstream.keys() if not key.startswith(b"prod:")]) == 4


@pytest.mark.standalone
def test_commands_whose_key_specs_mislead(same_as_redis, redis, upstream):
    replies = same_as_redis(
        *["GEOADD g 13 38 store", "GEORADIUS g 13 38 1 km STORE a STORE b"],
        *["GEORADIUSBYMEMBER g store 1 km COUNT 1 STOREDIST c STORE d", "GEORADIUSBYMEMBER g store 1 km ASC"],
        ("GEORADIUS", "g", 13, 38, 1, "km", b"STORE\0x", "e"),
        *["XADD s 1-1 f v", "XGROUP CREATE s streams 0", "XGROUP CREATE s g 0", "XADD streams 1-1 f v"],
        *["XREADGROUP COUNT 1 GROUP g streams STREAMS s >", "XREADGROUP GROUP streams c NOACK STREAMS s >"],
        *["XREAD COUNT 1 STREAMS streams s 0 0", ("XREAD", b"STREAMS\0x", "s", 0)],
    )
    assert replies[1] == 1
    assert upstream.keys() == [b"prod:" + key for key in redis.keys()]


@pytest.mark.parametrize("count", ["01", "+1", "-1", "0", "9", "1.0", "x", "", "99999999999999999999"])
def test_a_bad_key_count_is_an_error_and_touches_nothing(client, direct, upstream, count):
    direct("ZADD", "z", 1, "m")
    replies = client.pipeline(("ZUNIONSTORE", "out", count, "z"), ("ZMPOP", count, "z", "MIN"))
    assert all(map(is_error, replies))
    assert upstream.keys() == [b"z"]


@pytest.mark.standalone
def test_respites_own_keys_are_neither_seen_nor_named(client, direct):
    assert direct("SET", "prod:__respite__x", "own") == OK
    assert client.pipeline("KEYS *", "KEYS __respite__*", "DBSIZE", "RANDOMKEY") == [[], [], 0, None]
    assert client.scan() == []
    replies = client.pipeline(
        *["GET __respite__x", "SET __respite__x 1", "DEL a __respite__x", "RENAME a __respite__x"],
        *["WATCH __respite__x", "BLPOP __respite__x 1", "SORT l STORE __respite__x"],
        ("EVAL", "return 1", 1, "__respite__x"),
        ("EVAL", "return redis.call('GET', '__respite__x')", 0),
    )
    assert all(map(is_error, replies)), replies
    assert direct("GET", "prod:__respite__x") == b"own"
    assert client("SET", "x__respite__", 1) == OK
