"""Blocking commands and WAIT, on connections of their own."""

import time

import pytest

from harness import OK, eventually, is_error


def wait_until_blocked(direct, count=1):
    eventually(lambda: direct.info("clients")["blocked_clients"] == str(count))


@pytest.mark.standalone
def test_every_blocking_command_wakes_with_the_bare_name(respite, redis, direct, protocol):
    def wake(server, observer, blocking, write):
        sleeper, writer = server.client(protocol=protocol), server.client()
        writer.pipeline("DEL q r z x", "XGROUP CREATE x g $ MKSTREAM")
        sleeper.send(*blocking.split())
        wait_until_blocked(observer)
        assert not is_error(writer(*write.split()))
        return sleeper.read()

    for blocking, write in [
        ("BLPOP none q 0", "RPUSH q v"),
        ("BRPOP q 0", "RPUSH q v"),
        ("BRPOPLPUSH q r 0", "RPUSH q v"),
        ("BLMOVE q r LEFT RIGHT 0", "RPUSH q v"),
        ("BLMPOP 0 2 none q LEFT COUNT 2", "RPUSH q v w"),
        ("BZPOPMIN z 0", "ZADD z 1 m"),
        ("BZPOPMAX z 0", "ZADD z 1 m"),
        ("BZMPOP 0 1 z MIN", "ZADD z 1 m"),
        ("XREAD BLOCK 0 STREAMS x $", "XADD x 1-1 f v"),
        ("XREADGROUP GROUP g c BLOCK 0 STREAMS x >", "XADD x 1-1 f v"),
    ]:
        assert wake(respite, direct, blocking, write) == wake(
            redis, redis.client(), blocking, write
        ), blocking


def test_a_block_may_outlast_the_upstream_timeout_and_delays_nobody(start_respite, direct):
    respite = start_respite(upstream={"timeout": "1s"})
    timed, endless = respite.client(), respite.client()
    started = time.monotonic()
    timed.send("BLPOP", "q", 1.5)
    endless.send("XREAD", "BLOCK", 0, "STREAMS", "x", "$")
    assert respite.client()("INCR", "n") == 1
    assert timed.read() is None and time.monotonic() - started > 1.4
    assert respite.client()("XADD", "x", "1-1", "f", "v") == b"1-1"
    assert endless.read()[0][0] == b"x"


def test_commands_behind_a_block_wait_for_it(respite, client, direct):
    client.send_all(["BLPOP q 0", "SET after 1", "PING"])
    wait_until_blocked(direct)
    assert respite.client().pipeline("EXISTS after", "RPUSH q v") == [0, 1]
    assert [client.read() for _ in range(3)] == [[b"q", b"v"], OK, "PONG"]


@pytest.mark.parametrize("behind", [[], ["PING"] * 10])
def test_hanging_up_cancels_the_pop(respite, client, direct, behind):
    with respite.client() as leaver:
        leaver.send_all(["BLPOP q 0", *behind])
        wait_until_blocked(direct)
    wait_until_blocked(direct, 0)
    assert client.pipeline("RPUSH q job", "LLEN q") == [1, 1]


def test_bad_timeouts_are_redis_own_errors(same_as_redis):
    replies = same_as_redis(
        "BLPOP q x", "BLPOP q -1", "BLMPOP 0 0 LEFT", "XREAD BLOCK x STREAMS s $", "WAIT x 0"
    )
    assert all(map(is_error, replies))


@pytest.mark.standalone
def test_dedicated_connections_are_given_back(start_respite, direct):
    respite = start_respite(limits={"dedicated": 2})
    for _ in range(10):
        client = respite.client()
        assert client.pipeline("RPUSH q v", "BLPOP q 1", "WATCH k", "UNWATCH") == [1, [b"q", b"v"], OK, OK]
        assert client.pipeline("SUBSCRIBE c", "UNSUBSCRIBE")[1] == [b"unsubscribe", b"c", 0]
        assert client.pipeline("CLIENT TRACKING ON", "CLIENT TRACKING OFF", "INCR n")[:2] == [OK, OK]
    assert len(direct.client_list()) <= 10


def test_with_the_pool_full_they_fail_at_once(start_respite, direct):
    respite = start_respite(limits={"dedicated": 1})
    holder, client = respite.client(), respite.client()
    holder.send("BLPOP", "q", 0)
    wait_until_blocked(direct)
    for reply in client.pipeline("BLPOP q 0", "WATCH k", "SUBSCRIBE c", "CLIENT TRACKING ON"):
        assert is_error(reply, containing="limits.dedicated")
    assert client.pipeline("XREAD STREAMS x 0", "RPUSH q v") == [None, 1]
    assert holder.read() == [b"q", b"v"]
    assert eventually(lambda: client("WATCH", "k") == OK)


@pytest.fixture
def replicated(start_redis):
    primary, replica = start_redis(repl_diskless_sync_delay=0), start_redis()
    assert replica.client()("REPLICAOF", *primary.address) == OK
    assert primary.client().pipeline("SET synced 1", "WAIT 1 15000")[1] == 1
    eventually(lambda: replica.keys() == [b"synced"])
    return primary, replica


def test_wait_covers_writes_that_went_over_the_shared_connection(start_respite, replicated):
    primary, replica = replicated
    respite = start_respite(primary)
    client = respite.client()
    assert client.pipeline("SET k 1", "WAIT 1 0") == [OK, 1]
    replica.freeze()
    assert client.pipeline("SET k 2", "WAIT 1 100") == [OK, 0]
    client.send("WAIT", 1, 0)
    assert respite.client()("INCR", "n") == 1
    assert client.is_silent()
    replica.thaw()
    assert client.read() == 1
    assert replica.client()("GET", "prod:k") == b"2"


def test_waitaof_covers_them_too(start_respite, start_redis):
    server = start_redis(appendonly="yes", appendfsync="no")
    if server.client()("COMMAND", "INFO", "waitaof") == [None]:
        pytest.skip("this server has no WAITAOF")
    assert start_respite(server).client().pipeline("SET k 1", "WAITAOF 1 0 100") == [OK, [0, 0]]
