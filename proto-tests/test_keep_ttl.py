"""A SET that names no expiry keeps the one that the key has."""

import pytest

from harness import OK, is_error


def ttl_after(client, *commands, key="k"):
    replies = client.pipeline(("SET", key, "old", "EX", 1000), *commands, ("TTL", key))
    assert not any(map(is_error, replies)), replies
    return replies[-1]


@pytest.mark.parametrize(
    "commands",
    [
        *["SET k w", "set k w xx", "SET k w NX", "SET k w GET", "SET k w XX GET", "SET k w KEEPTTL"],
        *["SET k EX", "MULTI; SET k w; EXEC", "WATCH k; MULTI; SET k w XX; EXEC"],
    ],
)
def test_the_ttl_survives(client, commands):
    assert 900 < ttl_after(client, *commands.split("; ")) <= 1000


def test_an_expiry_that_the_client_names_wins(client):
    for options in ["EX 5000", "px 5000000", "GET EX 5000 XX", "EXAT 99999999999", "PXAT 99999999999000"]:
        assert ttl_after(client, f"SET k w {options}") > 4000
    assert ttl_after(client, ("SET", "k", "w", b"EX\0", 5000)) > 4000
    assert ttl_after(client, "PERSIST k") == -1


def test_replies_are_those_of_a_plain_set(same_as_redis):
    replies = same_as_redis(
        *["SET k v XX", "SET k v NX", "SET k w NX", "SET k w GET", "TTL k", "SET k v EX", "SET k v NX XX"],
        *["SET k v NOSUCH", "SET k v EX 0", "SET k v EX 1 KEEPTTL", "SET k v IFEQ", "GET k"],
    )
    assert replies[-1] == b"w"


def test_a_comparison_value_is_not_taken_for_an_option(client):
    if is_error(client("SET", "k", "v", "IFEQ", "x")):
        pytest.skip("this server has no SET IFEQ")
    assert ttl_after(client, "SET k EX", "SET k new IFEQ EX") > 900
    assert client("GET", "k") == b"new"


def test_untouched_keys_are_only_prefixed(start_respite, upstream):
    client = start_respite(untouched=["sess:*"]).client()
    assert ttl_after(client, "SET sess:1 w", key="sess:1") == -1
    assert ttl_after(client, "MULTI", "SET sess:1 w", "EXEC", key="sess:1") == -1
    assert ttl_after(client, "SET k w") > 900
    assert upstream.keys() == [b"prod:k", b"prod:sess:1"]


def test_it_can_be_switched_off(start_respite):
    assert ttl_after(start_respite(keep_ttl=False).client(), "SET k w") == -1


def test_it_does_not_apply_inside_scripts(client):
    assert ttl_after(client, ("EVAL", "return redis.call('SET', KEYS[1], 'w')", 1, "k")) == -1


def test_upgrades_are_counted(respite, client):
    assert client.pipeline("SET k v EX 100", "SET k w", "SET k x XX") == [OK] * 3
    assert respite.metric("respite_keepttl_upgrades_total", cache="default") == 2
