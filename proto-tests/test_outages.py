"""Redis is absent, silent or cut off."""

import pytest

from harness import OK, QUEUED, eventually, is_error, is_outage

IMPATIENT = {"timeout": "500ms"}


def recovers(client):
    return eventually(lambda: client("SET", "recovered", 1) == OK)


def test_clients_get_errors_and_recover_by_themselves(start_respite, redis):
    respite = start_respite(redis)
    client = respite.client(protocol=3)
    assert client.pipeline("SELECT 2", "SET k v") == [OK, OK]
    redis.stop()
    respite.wait_for_upstream(up=False)
    for reply in client.pipeline("SET k w", "GET k", "BLPOP q 0", "FLUSHDB", ("EVAL", "return 1", 0)):
        assert is_outage(reply, "not sent")
    assert respite.http("/healthz")[0] == respite.http("/readyz")[0] == 200
    assert respite.metric("respite_errors_total") >= 5

    redis.start()
    respite.wait_for_upstream()
    assert recovers(client) and client("HGETALL", "none") == {}
    assert redis.keys(2) == [b"prod:recovered"]


def test_starts_without_redis(start_respite, redis):
    redis.stop()
    respite = start_respite(redis, wait_for_upstream=False, upstream=IMPATIENT)
    client = respite.client()
    assert is_outage(client("SET", "k", "v"), "not sent")
    assert respite.metric("respite_upstream_up") == 0
    redis.start()
    assert recovers(client)
    assert redis.keys() == [b"prod:recovered"]


def test_a_select_during_an_outage_takes_effect(start_respite, redis):
    redis.stop()
    respite = start_respite(redis, wait_for_upstream=False)
    client, mistaken = respite.client(), respite.client()
    assert [client("SELECT", 3), mistaken("SELECT", 99)] == [OK, OK]
    redis.start()
    assert recovers(client)
    assert is_error(mistaken("SET", "k", "v"), containing="out of range")
    assert (redis.keys(), redis.keys(3)) == ([], [b"prod:recovered"])


@pytest.mark.parametrize("state", ["WATCH k", "CLIENT TRACKING ON"])
def test_a_select_that_cannot_be_checked_ends_a_client_with_its_own_connection(start_respite, redis, state):
    client = start_respite(redis, upstream=IMPATIENT).client(protocol=3)
    assert client.pipeline(state) == [OK]
    redis.freeze()
    assert is_outage(client("SELECT", 99)) and not client.read_until_closed()


def test_a_watch_that_met_an_outage_breaks_the_next_transaction(start_respite, redis):
    respite = start_respite(redis)
    client = respite.client()
    redis.stop()
    respite.wait_for_upstream(up=False)
    assert is_outage(client("WATCH", "k"))
    redis.start()
    assert recovers(client)
    assert client.pipeline("MULTI", "SET k v", "EXEC", "EXISTS k") == [OK, QUEUED, None, 0]


def test_starts_with_a_redis_that_accepts_and_never_answers(start_respite, redis):
    redis.freeze()
    client = start_respite(redis, wait_for_upstream=False, upstream=IMPATIENT).client()
    assert is_outage(client("SET", "k", "v"), "not sent")
    redis.thaw()
    assert recovers(client)
    assert redis.keys() == [b"prod:recovered"]


def test_after_a_timeout_nothing_is_sent_until_redis_answers_again(start_respite, redis):
    respite = start_respite(redis, upstream=IMPATIENT)
    client = respite.client()
    assert recovers(client)
    redis.freeze()
    assert is_outage(client("INCR", "sent"), "may have run")
    assert is_outage(client("INCR", "unsent"), "not sent")
    assert is_outage(respite.client()("INCR", "unsent"), "not sent")
    redis.thaw()
    assert recovers(client)
    assert client("GET", "sent") in (None, b"1") and client("EXISTS", "unsent") == 0


def test_commands_queued_behind_a_failed_one_fail_too(start_respite, redis):
    client, direct = start_respite(redis).client(), redis.client()
    client.send_all(["BLPOP q 0", "SET behind 1", "SET behind 2"])
    eventually(lambda: direct.info("clients")["blocked_clients"] == "1")
    (blocked,) = [row for row in direct.client_list() if row["cmd"] == "blpop"]
    assert direct("CLIENT", "KILL", "ID", blocked["id"]) == 1
    assert is_outage(client.read(), "may have run")
    assert is_outage(client.read()) and is_outage(client.read())
    assert recovers(client) and client("EXISTS", "behind") == 0


@pytest.mark.parametrize("commands", [["INCR n"], ["MULTI", "INCR n", "EXEC"]], ids=["plain", "transaction"])
def test_a_write_whose_reply_was_lost_is_not_sent_again(start_respite, start_relay, redis, commands):
    relay = start_relay(redis)
    client, direct = start_respite(relay).client(), redis.client()
    assert recovers(client)
    relay.hold_replies()
    client.send_all(commands)
    eventually(lambda: direct("GET", "prod:n") == b"1")
    relay.cut()
    relay.restore()
    assert is_outage([client.read() for _ in commands][-1], "may have run")
    assert recovers(client) and client("GET", "n") == b"1"


def test_a_reply_cut_in_half_becomes_one_error(start_respite, start_relay, redis):
    relay = start_relay(redis)
    client = start_respite(relay).client()
    assert client("SET", "k", b"x" * 1_000_000) == OK
    relay.cut_after(500_000)
    assert is_outage(client("GET", "k"))
    assert recovers(client)


def test_a_transaction_during_an_outage_fails_whole(start_respite, redis):
    respite = start_respite(redis)
    client = respite.client()
    assert client.pipeline("MULTI", "INCR n") == [OK, QUEUED]
    redis.stop()
    respite.wait_for_upstream(up=False)
    assert is_error(client.pipeline("INCR n", "EXEC")[-1])
    redis.start()
    assert recovers(client) and client("EXISTS", "n") == 0


def test_a_late_reply_goes_to_nobody_else(start_respite, redis):
    respite = start_respite(redis, upstream=IMPATIENT)
    slow, other, direct = respite.client(), respite.client(), redis.client()
    assert eventually(lambda: other("SET", "k", "mine") == OK)
    assert direct("CLIENT", "PAUSE", 20_000, "WRITE") == OK
    slow.send("EVAL", "redis.call('SET', 'x', 1); return 'theirs'", 0)
    replies = [other("GET", "k")]
    assert is_outage(slow.read(), "may have run")
    assert direct("CLIENT", "UNPAUSE") == OK
    eventually(lambda: replies.append(other("GET", "k")) or replies[-1] == b"mine")
    assert all(reply == b"mine" or is_outage(reply) for reply in replies)


def test_a_slow_reply_that_makes_progress_does_not_time_out(start_respite, start_relay, redis):
    relay = start_relay(redis)
    client = start_respite(relay, upstream={"timeout": "1s"}).client()
    value = b"x" * (24 << 16)
    assert redis.client()("SET", "prod:k", value) == OK
    relay.delay = 0.05
    assert client("GET", "k") == value


def test_recovers_when_the_address_leads_to_another_server(start_respite, start_relay, start_redis):
    old, new = start_redis(), start_redis()
    relay = start_relay(old)
    client = start_respite(relay, upstream={"url": f"redis://localhost:{relay.port}", **IMPATIENT}).client()
    assert recovers(client)
    relay.blackhole()
    assert is_outage(client("GET", "k"))
    relay.target = new.address
    relay.restore()
    assert recovers(client)
    assert new.keys() == [b"prod:recovered"]


def test_recovers_when_redis_comes_back_slower(start_respite, start_relay, redis):
    relay = start_relay(redis)
    client = start_respite(relay).client()
    relay.delay = 0.8
    client.send("INCR", "n")
    eventually(lambda: redis.call("GET", "prod:n"))
    relay.cut()
    client.read()
    assert eventually(lambda: client("GET", "n") == b"1")


def test_an_attempt_that_vanished_does_not_delay_recovery(start_respite, start_relay, redis):
    relay = start_relay(redis)
    relay.blackhole()
    client = start_respite(relay, upstream={"timeout": "10m"}, wait_for_upstream=False).client()
    client.send("GET", "k")
    assert client.is_silent(0.3)
    relay.restore()
    assert client.read() is None
    assert client("SET", "k", "v") == OK


def test_a_timed_block_on_a_silent_redis_ends(start_respite, redis):
    client = start_respite(redis, upstream=IMPATIENT).client()
    assert eventually(lambda: client("BLPOP", "q", 0.01) is None)
    redis.freeze()
    assert is_outage(client("BLPOP", "q", 0.1))


@pytest.mark.parametrize("command", ["WATCH k", "SUBSCRIBE c", "PSUBSCRIBE *", "CLIENT TRACKING ON"])
def test_a_client_whose_state_died_with_its_connection_is_disconnected(start_respite, redis, command):
    respite = start_respite(redis)
    stateful, plain = respite.client(), respite.client()
    assert not is_error(stateful(*command.split()))
    redis.client().pipeline("CLIENT KILL TYPE pubsub", "CLIENT KILL TYPE normal")
    assert all(map(is_error, stateful.read_until_closed()))
    assert recovers(plain)


def test_an_idle_pooled_connection_that_died_is_not_handed_out(start_respite, redis):
    client = start_respite(redis).client()
    assert client.pipeline("WATCH k", "UNWATCH") == [OK, OK]
    redis.client()("CLIENT", "KILL", "TYPE", "normal")
    assert recovers(client)
    assert client.pipeline("RPUSH q v", "BLPOP q 1") == [1, [b"q", b"v"]]


def test_redis_own_errors_pass_through(start_respite, redis):
    client = start_respite(redis).client()
    assert client("SET", "k", "v") == redis.client()("CONFIG", "SET", "maxmemory", 1) == OK
    assert is_error(client("SET", "k", "w"), "OOM")
    assert is_error(client.pipeline("MULTI", "SET k w", "EXEC")[-1], "EXECABORT")
    assert client("GET", "k") == b"v"


def test_a_value_that_redis_hangs_up_on_harms_others_only_briefly(start_respite, start_redis):
    respite = start_respite(start_redis(proto_max_bulk_len="1mb"))
    assert is_error(respite.client()("SET", "k", b"x" * 2_000_000))
    assert recovers(respite.client())
