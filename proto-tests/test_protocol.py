"""Requests as bytes: framing, inline commands and malformed input."""

import random
import socket
import time

import pytest

from harness import OK, encode, is_error


def test_every_reply_type_is_forwarded_as_it_is(same_as_redis):
    replies = same_as_redis(
        *["SET s v", "GET s", "GET absent", "INCR s", "INCR n", "HSET h f v", "HGETALL h", "HGETALL none"],
        *["SADD t m", "SMEMBERS t", "ZADD z 1.5 m", "ZSCORE z m", "ZRANGE z 0 -1 WITHSCORES", "LPOP none 2"],
        *["XADD x 1-1 f v", "XRANGE x - +", "MGET s absent", "ECHO hi", "PING", "PING hi", "gEt s"],
    )
    assert replies[1] == b"v"


def test_both_protocols_at_once(respite):
    old, new = respite.client(), respite.client(protocol=3)
    assert old("HSET", "h", "f", "v") == 1
    old.send_all(["HGETALL h"] * 100)
    new.send_all(["HGETALL h"] * 100)
    for _ in range(100):
        assert (old.read(), new.read()) == ([b"f", b"v"], {b"f": b"v"})


@pytest.mark.standalone
def test_wrong_arity_is_redis_own_error(same_as_redis):
    replies = same_as_redis(
        *[
            "GET",
            "GET a b",
            "SET k",
            "MSET a",
            "MSET a 1 b",
            "DEL",
            "PING a b",
            "ECHO",
            "SELECT",
            "KEYS",
            "SCAN",
        ],
        *[
            "EVAL",
            "EVAL x",
            "SUBSCRIBE",
            "PUBLISH c",
            "BLPOP q",
            "WATCH",
            "CLIENT",
            "CLIENT SETNAME",
            "OBJECT",
        ],
        *[
            "MULTI x",
            "DBSIZE x",
            "RANDOMKEY x",
            "AUTH",
            "WAIT",
            "OBJECT ENCODING",
            "SCRIPT LOAD",
            "CONFIG GET",
        ],
    )
    assert all(map(is_error, replies))


def test_errors_keep_their_place_in_a_pipeline(client):
    unknown, arity, pong = client.pipeline("NOSUCH", "MGET", "PING")
    assert is_error(unknown) and is_error(arity, "ERR wrong number of arguments") and pong == "PONG"


def test_an_error_that_quotes_the_client_stays_one_reply(client):
    replies = client.pipeline(["NO\r\n+OK"], ["CONFIG", "x\r\n+OK"], ["CLIENT", "x\r\n+OK"], [""], "PING")
    assert all(map(is_error, replies[:-1])) and replies[-1] == "PONG"


def test_inline_commands(client, upstream):
    client.send_raw(b"SET k \"a b\\x00\"\r\n  GET   'k'\nPING\r\n" + encode("GET", "k"))
    assert [client.read() for _ in range(4)] == [OK, b"a b\0", "PONG", b"a b\0"]
    assert upstream.keys() == [b"prod:k"]


def test_empty_requests_get_no_reply(client):
    client.send_raw(b"*0\r\n*-1\r\n\r\n\n   \r\n")
    assert client("ECHO", "first") == b"first"


def test_requests_may_arrive_a_byte_at_a_time(client):
    for byte in encode("SET", "k", "a\r\nb") + b"GET k\r\n":
        client.send_raw(bytes([byte]))
        time.sleep(0.001)
    assert [client.read(), client.read()] == [OK, b"a\r\nb"]


def test_values_of_any_size_come_back_intact(client):
    generator = random.Random(1)
    values = [generator.randbytes(size) for size in [0, 1, 16383, 16384, 16385, 65536, 3_000_000, 5]]
    commands = [command for value in values for command in (("SET", "k", value), ("GET", "k"))]
    assert client.pipeline(*commands)[1::2] == values


@pytest.mark.parametrize(
    "garbage",
    [
        b"*x\r\n",
        b"*1\r\n:1\r\n",
        b"*1\r\n+PING\r\n",
        b"*1\r\n$-1\r\n",
        b"*1\r\n$x\r\n",
        b"*1\r\n*1\r\n$4\r\nPING\r\n",
        b"*99999999999999999999\r\n",
        b"*1\r\n$99999999999999999999\r\n",
        b'GET "unbalanced\r\n',
        pytest.param(b"x" * 70_000, id="endless inline line"),
        pytest.param(b"*" + b"1" * 70_000, id="endless header"),
    ],
)
def test_malformed_input_gets_a_protocol_error_and_harms_nobody(respite, client, garbage):
    bystander = respite.client()
    client.send_raw(encode("INCR", "n") + garbage)
    earlier, error = client.read_until_closed()
    assert earlier == 1 and is_error(error, "ERR Protocol error")
    assert bystander("INCR", "n") == 2


def test_a_bulk_with_a_wrong_ending_never_reaches_the_shared_connection(respite, client):
    client.send_raw(b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nvXY")
    reply = client.read()
    assert reply == OK or is_error(reply, "ERR Protocol error")
    assert respite.client()("INCR", "n") == 1


@pytest.mark.parametrize("start", [b"POST / HTTP/1.1\r\n", b"Host: localhost\r\n"])
def test_a_browser_is_dropped_before_its_body_runs(respite, client, upstream, start):
    client.send_raw(start + b"\r\nSET k v\r\n")
    assert client.read_until_closed() == []
    assert respite.client()("INCR", "n") == 1
    assert upstream.keys() == [b"prod:n"]


def test_half_a_request_is_never_run(respite, client, upstream):
    client.send_raw(encode("SET", "k", "value")[:-4])
    client.socket.shutdown(socket.SHUT_WR)
    assert client.read_until_closed() == []
    assert upstream.keys() == []


def test_a_client_that_stops_writing_still_gets_its_replies(client):
    client.send_all(["INCR n"] * 3)
    client.socket.shutdown(socket.SHUT_WR)
    assert client.read_until_closed() == [1, 2, 3]


@pytest.mark.parametrize("before", [[], ["PING"]], ids=["pop first", "pop later"])
def test_a_client_that_stops_writing_pops_what_is_there_and_no_more(respite, client, before):
    assert client("RPUSH", "q", "job") == 1
    leaver = respite.client()
    leaver.send_all([*before, "BLPOP q 0", "BLPOP q 0", "SET after 1"])
    leaver.socket.shutdown(socket.SHUT_WR)
    assert leaver.read_until_closed() == ["PONG"] * len(before) + [[b"q", b"job"]]
    assert client.pipeline("RPUSH q job", "LLEN q", "EXISTS after") == [1, 1, 0]
    assert respite.metric("respite_errors_total", cause="may_have_run") == 0


def test_mangled_requests_harm_nobody(respite, upstream):
    generator = random.Random(2)
    bystander = respite.client()
    requests = (
        encode("SET", "k", "v") + b"MGET k k\r\n" + encode("EVAL", "return 1", 1, "k") + encode("DEL", "k")
    )
    for round in range(1, 101):
        mangled = bytearray(requests)
        for _ in range(generator.randint(1, 3)):
            mangled[generator.randrange(len(mangled))] = generator.choice(b'*$\r\n-019 "\0')
        with respite.client() as client:
            client.send_raw(mangled)
            client.socket.shutdown(socket.SHUT_WR)
            client.read_until_closed()
        assert bystander("INCR", "rounds") == round
    assert all(key.startswith(b"prod:") for key in upstream.keys())
