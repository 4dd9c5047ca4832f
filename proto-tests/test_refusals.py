"""What reaches past the environment is refused, unless `allow` lists it."""

import pytest

from harness import OK, is_error, is_refusal


def test_a_refusal_names_allow_and_leaves_the_connection_open(start_respite, redis):
    client = start_respite(redis).client()
    itself = f"{redis.host} {redis.port}"
    for command in [
        *[
            "CONFIG SET maxmemory 1",
            "config rewrite",
            "DEBUG SLEEP 0",
            "MONITOR",
            "SWAPDB 0 1",
            "SLOWLOG GET",
        ],
        *[f"MIGRATE {itself} k 0 10", f"REPLICAOF {itself}", "FUNCTION FLUSH", "FCALL f 1 k", "FCALL_RO f 0"],
        *["ACL SETUSER u on", "ACL LIST", "SHUTDOWN NOSAVE", "CLIENT KILL TYPE normal", "CLIENT PAUSE 1"],
        *["SYNC", "SAVE", "SCRIPT DEBUG YES", "MODULE UNLOAD m", "NOSUCH k"],
    ]:
        refusal, pong = client.pipeline(command, "PING")
        assert is_refusal(refusal) and pong == "PONG", command


def test_a_nul_does_not_disguise_a_subcommand(start_respite, redis):
    client = start_respite(redis).client()
    assert all(map(is_error, client.pipeline((b"CONFIG", b"SET\0", "maxmemory", 1), [b"FLUSHALL\0"])))
    assert redis.calls("config|set") == redis.calls("flushall") == 0


def test_allow_lets_exactly_those_commands_through(start_respite, redis):
    client = start_respite(redis, allow=["config set", "SLOWLOG", "SWAPDB"]).client()
    assert client.pipeline("CONFIG SET notify-keyspace-events Ex", "SLOWLOG RESET", "SWAPDB 0 1") == [OK] * 3
    assert redis.client()("CONFIG", "GET", "notify-keyspace-events")[1] == b"xE"
    assert is_refusal(client("CONFIG", "RESETSTAT"))


def test_a_script_is_killed_straight_in_redis(start_respite, redis):
    client = start_respite(redis, allow=["SCRIPT", "FUNCTION"]).client()
    for refusal in client.pipeline("SCRIPT KILL", "FUNCTION KILL"):
        assert is_refusal(refusal) and "straight to Redis" in str(refusal)
    assert client.pipeline("SCRIPT FLUSH", "FUNCTION FLUSH") == [OK, OK]


def test_an_allowed_command_still_has_its_keys_prefixed(start_respite, redis):
    client = start_respite(redis, allow=["FUNCTION LOAD", "FCALL"]).client()
    library = (
        "#!lua name=l\nredis.register_function('f', function(keys) return redis.call('INCR', keys[1]) end)"
    )
    assert client.pipeline(("FUNCTION", "LOAD", library), "FCALL f 1 n") == [b"l", 1]
    assert redis.keys() == [b"prod:n"]


@pytest.mark.standalone
def test_harmless_reads_work(client):
    replies = client.pipeline(
        "TIME", "LASTSAVE", "ROLE", "COMMAND LIST", "ACL WHOAMI", "OBJECT HELP", "MODULE LIST"
    )
    assert not any(map(is_error, replies)), replies
