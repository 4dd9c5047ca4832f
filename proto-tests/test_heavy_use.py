"""Work that needs more than `limits.buffers` at once, and a machine that runs short of something."""

import contextlib
import fcntl
import itertools
import os
import resource
import subprocess

import pytest

from harness import OK, PATIENCE, Client, encode, eventually, free_port, in_background, in_parallel, is_error
from harness.respite import BINARY

MIB = 1 << 20
TIGHT = {"request": "8MiB", "client_buffer": "16MiB", "buffers": "16MiB"}
PATIENT = {"timeout": "60s"}


def assert_peak_below(respite, mebibytes):
    assert respite.is_sanitized or respite.memory("VmHWM") < mebibytes * MIB


def store_distinct(client, count, size):
    values = [bytes([number]) * size for number in range(count)]
    assert [client("SET", f"c:{number}", value) for number, value in enumerate(values)] == [OK] * count
    return values


# On Cluster, one primary can fill the buffers with replies that have to wait for another's.
@pytest.mark.standalone
def test_a_reader_may_pipeline_large_values_right_after_small_ones(start_respite):
    respite = start_respite(limits=TIGHT, upstream=PATIENT)
    client = respite.client()
    values = store_distinct(client, 2, MIB // 2)
    client.pipeline(*["EXISTS c:0"] * 1000)
    client.send_all(["GET c:0", "GET c:1"] * 100)
    assert all(client.read() == value for value in values * 100)
    assert_peak_below(respite, 48)


def test_a_reader_may_pipeline_large_local_copies(start_respite):
    respite = start_respite(limits=TIGHT, caches=[{"match": "c:*", "local": True}])
    client = respite.client()
    values = store_distinct(client, 2, MIB // 8)
    eventually(lambda: client("MGET", "c:0", "c:1") and respite.metric("respite_hits_total", from_="local"))
    client.send_all(["GET c:0", "GET c:1"] * 400)
    assert all(client.read() == value for value in values * 400)
    assert_peak_below(respite, 48)


def test_the_waiters_on_a_large_value_share_it(start_respite):
    respite = start_respite(limits=TIGHT, caches=[{"match": "k", "wait": "40s", "lease": "60s"}])
    filler, value = respite.client(), b"x" * 5 * MIB
    assert filler("GET", "k") is None
    waiters = [respite.client() for _ in range(20)]
    for waiter in waiters:
        waiter.send("GET", "k")
    assert waiters[-1].is_silent()
    assert filler("SET", "k", value) == OK
    assert all(waiter.read() == value for waiter in waiters)
    assert_peak_below(respite, 64)


def test_clients_that_leave_large_replies_unread_make_way(start_respite):
    respite = start_respite(limits=TIGHT, upstream=PATIENT)
    client = respite.client()
    values = store_distinct(client, 2, MIB)
    for _ in range(10):
        respite.client().send_all(["GET c:0", "GET c:1"] * 8)
    eventually(lambda: "limits.buffers" in respite.log)
    assert client("GET", "c:1") == values[1]
    assert_peak_below(respite, 48)


def test_writes_to_a_frozen_redis_stay_within_the_buffers(start_respite, redis):
    respite = start_respite(redis, limits=TIGHT, upstream=PATIENT)
    clients, pipeline = [respite.client() for _ in range(30)], encode("SET", "k", b"x" * 20_000) * 200
    redis.freeze()
    writers = [in_background(client.send_raw, pipeline) for client in clients]
    eventually(lambda: respite.metric("respite_limit_used", limit="buffers") > 8 * MIB)
    redis.thaw()

    def outcome(client):
        replies = itertools.takewhile(OK.__eq__, (client.read() for _ in range(200)))
        return len(list(replies))

    assert max(in_parallel(outcome, clients)) == 200
    if any(writer.exception() for writer in writers):
        eventually(lambda: "limits.buffers" in respite.log)
    assert_peak_below(respite, 48)


@pytest.mark.standalone
def test_subscriptions_count_against_the_buffers(start_respite):
    respite = start_respite(limits={"request": "1MiB", "client_buffer": "2MiB", "buffers": "4MiB"})
    clients = [respite.client() for _ in range(4)]
    with contextlib.suppress(ConnectionError):
        for client, number in itertools.product(clients, range(15)):
            client("SUBSCRIBE", bytes([65 + number]) * 100_000)
    eventually(lambda: "limits.buffers" in respite.log)
    eventually(lambda: respite.metric("respite_limit_used", limit="buffers") < 4 * MIB)


def test_the_last_files_are_kept_for_redis_and_health_checks(respite):
    resource.prlimit(respite.process.pid, resource.RLIMIT_NOFILE, (64, 64))
    clients = [respite.client() for _ in range(64)]
    (error,) = clients[-1].read_until_closed()
    assert is_error(error, "ERR respite:", "open files")
    assert clients[0].pipeline("INCR n", "BLPOP q 0.01") == [1, None]
    assert respite.http("/healthz")[0] == 200


def test_a_log_that_nobody_reads_stops_neither_commands_nor_the_exit(upstream):
    port, (unread, log) = free_port(), os.pipe()
    os.write(log, b"x" * fcntl.fcntl(log, fcntl.F_GETPIPE_SZ))
    arguments = ["--environment", "prod", "--upstream", upstream.url]
    arguments += ["--listen", f"127.0.0.1:{port}", "--admin", f"127.0.0.1:{free_port()}"]

    def connect():
        with contextlib.suppress(ConnectionRefusedError):
            return Client(("127.0.0.1", port))

    with open(unread), open(log, "w"), subprocess.Popen([BINARY, *arguments], stderr=log, env={}) as process:
        try:
            # Each of these logs a line.
            for _ in range(600):
                with eventually(connect) as client:
                    client.send_raw(b"*1\r\n$500000000\r\n")
                    assert is_error(client.read(), containing="limits.request")
            process.terminate()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
