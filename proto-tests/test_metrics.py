"""The admin port and the log."""

import json
import socket

import pytest

from harness import OK, Client, eventually, is_error


def test_hits_and_misses_count_keys_once_each(start_respite):
    respite = start_respite(wait="0s")
    respite.client().pipeline(
        *["SET {t}a 1", ("SET", "{t}empty", ""), "GET {t}a", "GET {t}empty", "GET {t}x", "GETEX {t}a"],
        *["MGET {t}a {t}y {t}z", "RPUSH l v", "GET l"],
    )
    metrics = respite.metrics()
    assert metrics("respite_hits_total", cache="default", from_="redis") == metrics("respite_hits_total") == 4
    assert metrics("respite_misses_total", cache="default") == 3


def test_commands_are_counted_and_timed_by_name(respite, client):
    client.pipeline("SET k 1", "get k", "GET k", "PING", "SWAPDB 0 1")
    metrics = respite.metrics()
    assert [metrics("respite_commands_total", command=name) for name in ("set", "get", "ping")] == [1, 2, 1]
    assert metrics("respite_command_duration_seconds_count", command="get") == 2
    assert metrics("respite_command_duration_seconds_bucket", command="get", le="+Inf") == 2
    assert metrics("respite_refused_total", command="swapdb") == metrics("respite_refused_total") == 1


def test_labels_hold_nothing_that_a_client_chose(respite, client):
    client.pipeline("chosen", "CONFIG chosen", "CLIENT chosen", "GET chosen", "CLIENT SETNAME chosen")
    assert "chosen" not in respite.metrics().text.lower()


def test_errors_are_counted_by_cause(respite, client):
    client.send_raw(b"*x\r\n")
    assert is_error(client.read())
    metrics = respite.metrics()
    assert metrics("respite_errors_total") == 1 and metrics.label_values("respite_errors_total", "cause")


def test_gauges_and_process_metrics(respite):
    clients = [respite.client() for _ in range(3)]
    assert [client("PING") for client in clients] == ["PONG"] * 3
    metrics = respite.metrics()
    assert (metrics("respite_clients"), metrics("respite_upstream_up"), metrics("respite_build_info")) == (
        3,
        1,
        1,
    )
    assert metrics.label_values("respite_build_info", "version")
    assert metrics("process_resident_memory_bytes") > 0 and metrics("process_open_fds") > 3
    assert "process_cpu_seconds_total" in metrics and "process_start_time_seconds" in metrics
    for client in clients:
        client.close()
    eventually(lambda: respite.metric("respite_clients") == 0)


def test_the_admin_port_is_read_only(respite):
    assert [respite.http(path)[0] for path in ("/healthz", "/readyz", "/metrics", "/other")] == [
        200,
        200,
        200,
        404,
    ]
    assert respite.http("/metrics", method="POST")[0] == 405


@pytest.mark.parametrize(
    "data", [b"\0\xff junk\r\n\r\n", b"GET /" + b"x" * 50_000], ids=["junk", "oversized"]
)
def test_a_bad_or_idle_admin_connection_harms_nothing(respite, client, data):
    address = ("127.0.0.1", respite.admin_port)
    with socket.create_connection(address), Client(address) as bad:
        bad.send_raw(data)
        assert respite.http("/healthz")[0] == 200
        assert client("SET", "k", 1) == OK


def test_json_logs_are_one_object_a_line(start_respite, redis):
    respite = start_respite(redis, log_format="json", log_level="debug")
    respite.client().pipeline(['"\n\xff'], ("CLIENT", "SETNAME", '"'))
    redis.stop()
    respite.wait_for_upstream(up=False)
    respite.stop()
    lines = [json.loads(line) for line in respite.log.splitlines()]
    assert lines and all("level" in line for line in lines)


def test_the_log_level_filters(start_respite):
    quiet, usual = start_respite(log_level="error"), start_respite()
    quiet.stop()
    usual.stop()
    assert quiet.log == "" and usual.settings["listen"] in usual.log
