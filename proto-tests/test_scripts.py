"""Scripts run inside the prefix."""

import hashlib
import re
from pathlib import Path

import pytest

from harness import OK, is_error


def sha1(script):
    return hashlib.sha1(script.encode()).hexdigest()


def run(script, *keys, arguments=()):
    return ("EVAL", script, len(keys), *keys, *arguments)


@pytest.mark.standalone
def test_keys_shows_bare_names(same_as_redis):
    replies = same_as_redis(run("return {KEYS, ARGV, #KEYS}", "a", "prod:b", "", arguments=["prod:c"]))
    assert replies == [[[b"a", b"prod:b", b""], [b"prod:c"], 3]]


def call(command):
    """A script that makes this call, with every word written out in its source."""
    return run(f"return redis.call({', '.join(map(repr, command.split()))})")


@pytest.mark.standalone
def test_keys_built_in_lua_stay_inside(same_as_redis, redis, upstream):
    replies = same_as_redis(
        run("return redis.call('SET', ARGV[1] .. redis.call('INCR', KEYS[1]), 1)", "id", arguments=["job:"]),
        run("return redis.pcall(ARGV[1], unpack(ARGV, 2))", arguments=["mSeT", "a", 1, "b", 2]),
        run("local call = redis.call; call('SET', 7, 8); call('SET', 1.5, 1); return call('RENAME', 7, 'n')"),
        run("redis.call('SET', 123456789012345678, 1); return redis.call('SET', 1e15, 0.1)"),
        run("redis.call('ZADD', 'z', 1, 'm'); return redis.call('ZUNIONSTORE', 'u', 2, 'z', 'z')"),
        run("return _G.redis.call('SET', 'global', 1)"),
        run("return _G['redis']['call']('S' .. 'ET', KEYS[1] .. ':more', 1)", "k"),
        *map(call, ["RPUSH l a b", "SORT l BY * GET * GET # STORE s", "OBJECT ENCODING a", "GEOADD g 1 1 m"]),
        *map(call, ["GEORADIUS g 1 1 1 km STORE x STORE y", "XGROUP CREATE xs g 0 MKSTREAM"]),
        call("XREADGROUP COUNT 1 GROUP g streams STREAMS xs >"),
    )
    assert not any(map(is_error, replies)), replies
    assert upstream.keys() == [b"prod:" + key for key in redis.keys()]


@pytest.mark.standalone
def test_other_ways_to_reach_redis_call_stay_inside(client, upstream):
    replies = client.pipeline(
        run("return server.call('SET', 'a', 1)"),
        run("return loadstring(\"return redis.call('SET', 'b', 1)\")()"),
        run("return rawget(_G, 'redis').call('SET', 'c', 1)"),
        run("return getmetatable(redis).__index.call('SET', 'd', 1)"),
        run("return redis.call('SET', 'e', 1)"),
    )
    assert replies[-1] == OK
    assert all(key.startswith(b"prod:") for key in upstream.keys())


@pytest.mark.standalone
def test_replies_inside_a_script_name_bare_keys(same_as_redis, direct):
    direct.pipeline("SET staging:k 1", "SET bare 1", "SET prod:__respite__x 1")
    replies = same_as_redis(
        *["RPUSH q a b", "XADD x 1-1 f v", "ZADD z 1 m"],
        run("local keys = redis.call('KEYS', '*'); table.sort(keys); return keys"),
        run("local keys = redis.call('SCAN', 0, 'COUNT', 1000)[2]; table.sort(keys); return keys"),
        run("return redis.call('SCAN', 0, 'MATCH', 'q*', 'COUNT', 1000)"),
        run("return {redis.call('LMPOP', 1, 'q', 'LEFT'), redis.call('ZMPOP', 1, 'z', 'MIN')}"),
        run("return redis.call('XREAD', 'STREAMS', 'x', 0)"),
        run("redis.setresp(3); return redis.call('XREAD', 'STREAMS', 'x', 0)"),
        run("return redis.pcall('XPENDING', 'x', 'nosuch')"),
        run("return redis.call('XPENDING', 'x', 'nosuch')"),
    )
    assert replies[3] == replies[4] == [b"q", b"x", b"z"]


def test_a_script_publishes_inside_the_environment(respite, client):
    listener = respite.client()
    listener("SUBSCRIBE", "c")
    assert client(*run("return redis.call('PUBLISH', 'c', 'hi')")) == 1
    assert listener.push() == [b"message", b"c", b"hi"]


@pytest.mark.parametrize("words", ["'FLUSHALL'", "'flushdb'", "'DBSIZE'", "'RANDOMKEY'", "'SWAPDB', 0, 1"])
def test_scanning_and_refused_commands_raise_an_error(client, direct, upstream, words):
    direct("SET", "staging:k", 1)
    assert is_error(client(*run(f"redis.call({words}); return 1")), containing="respite")
    assert client(*run(f"return type(redis.pcall({words}).err)")) == b"string"
    assert upstream.keys() == [b"staging:k"]


@pytest.mark.standalone
def test_the_rest_of_the_lua_api_is_unchanged(same_as_redis):
    replies = same_as_redis(
        run("return {redis.sha1hex('a'), redis.status_reply('FINE'), cjson.encode({1}), redis.LOG_WARNING}"),
        run("return redis.error_reply('MINE failed')"),
        run("redis.replicate_commands(); return #redis.call('TIME')"),
        run("return {redis.call('PING'), redis.call('GET', 'none'), select('#', ...)}"),
        run("redis.call('SELECT', 1); return redis.call('SET', 'k', 1)"),
        "EXISTS k",
        run("return redis.call('DEL', unpack(ARGV))", arguments=range(3000)),
        run("-- only a comment"),
        run(""),
        run("return 1 -- no newline at the end"),
        ("EVAL_RO", "return redis.call('EXISTS', KEYS[1])", 1, "k"),
    )
    assert replies[-1] == 0


@pytest.mark.parametrize(
    "script",
    [
        "local a = 1\n\nerror('mine')",
        "local a = 1\nreturn nosuch",
        "local a = 1\nreturn (",
        "redis.call('SET', 'k', 'v')\n\nredis.call('INCR', 'k')\nreturn 1",
        "#!lua flags=no-writes\n\nredis.call('SET', 'k', 'v')",
        "local a = 1\nredis.call('GET')",
        "local a = 1\nredis.call('GET', {})",
        "local a = 1\nredis.call()",
    ],
)
@pytest.mark.standalone
def test_errors_carry_the_clients_line_and_sha1(same_as_redis, script):
    assert is_error(same_as_redis(run(script))[0])


@pytest.mark.standalone
def test_a_caught_error_looks_as_it_does_on_redis(same_as_redis):
    caught = (
        "local ok, e = pcall(redis.call, 'INCR', 'k'); return {type(e), type(e) == 'table' and e.err or e}"
    )
    assert b"not an integer" in same_as_redis("SET k v", run(caught))[1][1]


def test_clients_see_their_own_sha1(same_as_redis):
    loaded, evaluated, broken = "return redis.call('INCR', KEYS[1])", "#!lua\nreturn KEYS[1]", "return ("
    replies = same_as_redis(
        *[f"EVALSHA {sha1(loaded)} 1 n", ("SCRIPT", "LOAD", loaded), f"EVALSHA {sha1(loaded)} 1 n"],
        *[f"EVALSHA {sha1(loaded).upper()} 1 n", run(evaluated, "k"), f"EVALSHA {sha1(evaluated)} 1 k"],
        *[("SCRIPT", "LOAD", broken), f"SCRIPT EXISTS {sha1(loaded)} {'0' * 40} {sha1(broken)} short"],
        *["EVALSHA short 0", f"EVALSHA {sha1(loaded)} 2 n", f"EVALSHA {sha1(loaded)} -1"],
        *[
            "MULTI",
            f"EVALSHA {'0' * 40} 0",
            f"EVALSHA {sha1(loaded)} 1 n",
            ("SCRIPT", "LOAD", "return 2"),
            "EXEC",
        ],
    )
    assert is_error(replies[0], "NOSCRIPT") and replies[1:4] == [sha1(loaded).encode(), 1, 2]


def test_a_script_loaded_outside_respite_never_runs_unconfined(client, direct, upstream):
    sha = direct("SCRIPT", "LOAD", "return redis.call('SET', 'escaped', 1)")
    assert is_error(client("EVALSHA", sha, 0), "NOSCRIPT")
    assert client("SCRIPT", "EXISTS", sha) == [0]
    assert upstream.keys() == []


@pytest.mark.standalone
def test_two_environments_run_the_same_script(start_respite, upstream):
    script = "return redis.call('INCR', 'n')"
    clients = [start_respite(environment=name).client() for name in ("a", "b")]
    assert [client("SCRIPT", "LOAD", script) for client in clients] == [sha1(script).encode()] * 2
    assert [client("EVALSHA", sha1(script), 0) for client in clients] == [1, 1]
    assert upstream.keys() == [b"a:n", b"b:n"]


def test_a_script_that_redis_forgot_can_be_loaded_again(client, direct):
    sha = client("SCRIPT", "LOAD", "return 1")
    assert direct("SCRIPT", "FLUSH") == OK
    reply = client("EVALSHA", sha, 0)
    assert reply == 1 or is_error(reply, "NOSCRIPT")
    assert client.pipeline(("SCRIPT", "LOAD", "return 1"), ("EVALSHA", sha, 0)) == [sha, 1]


def test_endless_distinct_scripts_take_bounded_memory(start_respite, redis):
    respite = start_respite(redis)
    client, idle = respite.client(), respite.memory()
    for batch in range(20):
        numbers = range(batch * 50, (batch + 1) * 50)
        assert client.pipeline(*[run(f"return {n} --{'x' * 64_000}") for n in numbers]) == list(numbers)
    assert respite.is_sanitized or respite.memory() - idle < 48 << 20


def test_the_documented_acl_backs_the_prelude(start_respite, redis):
    page = (Path(__file__).parents[1] / "docs/compatibility.md").read_text()
    rules = re.search("^ACL SETUSER prod (.*)", page, re.MULTILINE)[1].replace("PASSWORD", "secret").split()
    assert redis.client()("ACL", "SETUSER", "prod", *rules) == OK
    proxy = start_respite(upstream={"url": f"redis://prod:secret@127.0.0.1:{redis.port}"})
    client = proxy.client(user="prod", password="secret")
    assert client.pipeline(run("return redis.call('INCR', ARGV[1])", arguments=["n"]), "FLUSHDB") == [1, OK]
    unconfined = redis.client(user="prod", password="secret")
    assert is_error(unconfined(*run("return redis.call('SET', 'staging:k', 1)")))
    assert redis.keys() == []


@pytest.mark.standalone
def test_a_returned_call_keeps_its_line_and_text_that_looks_like_one_is_left_alone(same_as_redis):
    replies = same_as_redis(
        "SET k v",
        run("local function f()\n  return redis.call('INCR', 'k')\nend\nreturn f()"),
        run("return {'return redis.call(', [==[return redis.call(]]]==]} --[[ return redis.call( ]]"),
        run("return redis.call('GET', 'k') == 'v' and redis.call('GET', 'none') or 7"),
        run("return redis.call('GET', 'none'), 2"),
    )
    assert is_error(replies[1], containing="user_script:2")


def test_a_script_may_use_the_preludes_names_for_its_own_things(same_as_redis):
    replies = same_as_redis(
        run("local server, load, prefix = 1, 2, 3; return server + load + prefix"),
        run("local redis = {call = function() return 7 end}; return redis.call('FLUSHALL')"),
        run("return prefix"),
        run("KEYS[2] = 'b'; return _G.KEYS", "a"),
        run("return loadstring('return KEYS[1], ...')('x')", "a"),
        run("local text = {'return ', '5'}; return load(function() return table.remove(text, 1) end)()"),
        run("return {select(2, loadstring('return ('))}"),
    )
    assert replies[:2] == [6, 7]


def test_a_script_sees_only_this_environments_channels(respite, client, upstream):
    respite.client()("SUBSCRIBE", "mine")
    upstream.client()("SUBSCRIBE", "theirs")
    assert client(*call("PUBSUB CHANNELS")) == [b"mine"]
    assert client(*call("PUBSUB NUMSUB mine theirs")) == [b"mine", 1, b"theirs", 0]


def test_allow_applies_inside_scripts(start_respite, redis):
    client = start_respite(redis, allow=["SWAPDB"]).client()
    assert client(*call("SWAPDB 0 1")) == OK


@pytest.mark.standalone
def test_an_environment_is_not_read_as_a_lua_pattern(start_respite):
    client = start_respite(environment="a-b.c").client()
    assert is_error(client(*call("XPENDING x g")), "NOGROUP", "key 'x'")
    assert client.pipeline("SET k 1", call("KEYS *")) == [OK, [b"k"]]
