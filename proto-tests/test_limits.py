"""Back-pressure, and what happens past each limit."""

import contextlib

import pytest

from harness import OK, encode, eventually, in_background, is_error

MIB = 1 << 20


def send_until_dropped(client, data):
    """Respite may hang up on a client that is still writing."""
    with contextlib.suppress(ConnectionError):
        client.send_raw(data)


def test_a_whole_large_pipeline_may_be_written_before_any_read(respite, client):
    value = b"x" * 200
    assert client("SET", "k", value) == OK
    client.send_raw(encode("GET", "k") * 200_000)
    assert respite.client()("INCR", "n") == 1
    reply = b"$200\r\n%b\r\n" % value
    for _ in range(200):
        assert client.read_exactly(len(reply) * 1000) == reply * 1000
    assert client("PING") == "PONG"


def test_requests_of_a_client_that_is_not_reading_are_not_forwarded(respite, client, upstream):
    assert client("SET", "k", b"x" * 10_000) == OK
    client.send_all(["GET k"] * 20_000)
    bystander = respite.client()
    assert [bystander("INCR", "n") for _ in range(200)] == list(range(1, 201))
    assert upstream.calls("get") < 10_000


def test_a_client_that_reads_can_fetch_far_more_than_its_buffer(start_respite):
    client = start_respite(limits={"client_buffer": "16MiB", "request": "1MiB"}).client()
    value = b"x" * 20_000
    assert client("SET", "k", value) == OK
    client.send_all(["GET k"] * 4000)
    assert all(client.read() == value for _ in range(4000))


def test_a_million_piped_sets_into_a_slow_redis_take_bounded_memory(start_respite, redis):
    respite = start_respite(redis, upstream={"timeout": "60s"})
    count = 100_000 if respite.is_sanitized else 1_000_000
    client, idle = respite.client(timeout=60), respite.memory()
    redis.freeze()
    writer = in_background(client.send_raw, encode("SET", "k", b"x" * 200) * count)
    assert client.is_silent(0.5)
    redis.thaw()
    for _ in range(count // 1000):
        assert client.read_exactly(5000) == b"+OK\r\n" * 1000
    writer.result()
    if not respite.is_sanitized:
        assert respite.memory("VmHWM") - idle < 160 * MIB
        eventually(lambda: respite.memory() - idle < 16 * MIB)


def test_a_request_just_below_the_limit_works(start_respite):
    client = start_respite(limits={"request": "1MiB"}).client()
    assert client.pipeline(*[("SET", "k", b"x" * (MIB - 100))] * 3) == [OK] * 3


@pytest.mark.parametrize(
    "request_bytes",
    [
        encode("SET", "k", b"x" * (MIB + 1)),
        encode("DEL", *[b"k" * 100] * 20_000),
        b"*2\r\n$500000000\r\n" + b"x" * 2 * MIB,
    ],
    ids=["one value", "many arguments", "a huge header"],
)
def test_a_request_past_the_limit(start_respite, request_bytes):
    respite = start_respite(limits={"request": "1MiB"})
    client = respite.client()
    send_until_dropped(client, encode("INCR", "n") + request_bytes)
    earlier, error = client.read_until_closed()
    assert earlier == 1 and is_error(error, containing="limits.request")
    assert respite.client()("INCR", "n") == 2


def test_a_header_alone_reserves_no_memory(respite):
    idle = respite.memory("VmPeak")
    for _ in range(20):
        respite.client().send_raw(b"*1000000\r\n$100000000\r\nx")
    assert respite.client()("INCR", "n") == 1
    assert respite.memory("VmPeak") - idle < 200 * MIB


SMALL = {"request": "1MiB", "client_buffer": "2MiB"}


@pytest.mark.parametrize("start", ["BLPOP q 0", "MULTI"])
def test_queued_requests_past_the_client_buffer(start_respite, upstream, start):
    respite = start_respite(limits=SMALL)
    client = respite.client()
    client.send(*start.split())
    send_until_dropped(client, encode("SET", "k", b"x" * 100_000) * 40)
    assert is_error(client.read_until_closed()[-1], containing="limits.client_buffer")
    assert respite.client()("EXISTS", "k") == 0


def test_a_client_that_never_reads_is_dropped(start_respite):
    respite = start_respite(limits=SMALL)
    client = respite.client()
    in_background(send_until_dropped, client, encode("ECHO", b"x" * 100_000) * 500)
    eventually(lambda: respite.metric("respite_errors_total") > 0)
    eventually(lambda: respite.metric("respite_clients") == 0)
    assert respite.client()("INCR", "n") == 1


@pytest.mark.standalone
def test_a_subscriber_that_never_reads_is_dropped(start_respite):
    respite = start_respite(limits=SMALL)
    listener, publisher = respite.client(), respite.client()
    listener("SUBSCRIBE", "c")
    assert eventually(lambda: publisher("PUBLISH", "c", b"x" * 500_000) == 0, interval=0)
    assert len(listener.read_until_closed()) > 0


def test_all_clients_together_stay_within_the_buffers_limit(start_respite):
    respite = start_respite(limits={"request": "2MiB", "client_buffer": "2MiB", "buffers": "4MiB"})
    bystander, hoarders = respite.client(), [respite.client() for _ in range(8)]
    for client in hoarders:
        send_until_dropped(client, encode("SET", "k", b"x" * MIB)[:-10])
    dropped = eventually(lambda: [client for client in hoarders if not client.is_silent(0)])
    assert is_error(dropped[0].read_until_closed()[-1], containing="limits.buffers")
    assert bystander("INCR", "n") == 1


def test_one_client_too_many(start_respite):
    respite = start_respite(limits={"clients": 2})
    first, second = respite.client(), respite.client()
    assert first("PING") == second("PING") == "PONG"
    (error,) = respite.client().read_until_closed()
    assert is_error(error, containing="limits.clients")
    first.close()
    eventually(lambda: respite.metric("respite_clients") == 1)
    assert respite.client()("PING") == "PONG"
