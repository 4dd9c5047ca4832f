"""SIGTERM. Every other test also checks, as it ends, that the exit status is 0."""

import signal

import pytest

from harness import OK, Closed, eventually, in_background, is_error


def refuses_connections(respite):
    try:
        respite.client().close()
    except ConnectionError:
        return True
    return False


def test_replies_owed_are_finished(start_respite, start_relay, redis):
    relay = start_relay(redis)
    respite = start_respite(relay)
    client, idle = respite.client(), respite.client()
    assert client("SET", "k", 1) == OK and idle("PING") == "PONG"
    relay.hold_replies()
    client.send_all(["INCR n"] * 3)
    eventually(lambda: redis.calls("incr") == 3)

    respite.signal(signal.SIGTERM)
    eventually(lambda: refuses_connections(respite))
    assert (respite.http("/readyz")[0], respite.http("/healthz")[0]) == (503, 200)
    relay.restore()
    assert client.read_until_closed() == [1, 2, 3]
    assert idle.read_until_closed() == []
    respite.wait_for_exit()


def test_it_keeps_serving_for_the_shutdown_delay(start_respite):
    respite = start_respite(shutdown_delay="2s")
    respite.signal(signal.SIGTERM)
    eventually(lambda: respite.http("/readyz")[0] == 503)
    assert respite.client()("INCR", "n") == 1
    respite.wait_for_exit()


@pytest.mark.standalone
def test_clients_that_would_wait_for_ever_do_not_hold_it_up(respite, direct):
    blocked, listener, halfway = respite.client(), respite.client(), respite.client()
    blocked.send("BLPOP", "q", 0)
    listener("SUBSCRIBE", "c")
    halfway.pipeline("WATCH k", "MULTI", "SET k 1")
    eventually(lambda: direct.info("clients")["blocked_clients"] == "1")
    respite.stop()
    assert all(reply is None or is_error(reply) for reply in blocked.read_until_closed())
    assert direct("EXISTS", "prod:k") == 0


def test_under_load_every_write_that_ran_is_acknowledged(respite, direct):
    def count(client, key):
        acknowledged = 0
        try:
            while isinstance(reply := client("INCR", key), int):
                acknowledged = reply
        except (Closed, BrokenPipeError):
            pass
        return acknowledged

    writers = [in_background(count, respite.client(), f"n{n}") for n in range(10)]
    eventually(lambda: all(direct("EXISTS", f"prod:n{n}") for n in range(10)))
    respite.stop()
    assert [writer.result() for writer in writers] == [int(direct("GET", f"prod:n{n}")) for n in range(10)]


def test_sigint_drains_too(respite, client):
    assert client("INCR", "n") == 1
    respite.signal(signal.SIGINT)
    respite.wait_for_exit()
