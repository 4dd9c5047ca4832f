"""The admin port's limits."""

import socket

from harness import PATIENCE


def connect(respite):
    return socket.create_connection(("127.0.0.1", respite.admin_port), timeout=PATIENCE)


def test_an_oversized_request_is_told_so(respite):
    with connect(respite) as connection:
        connection.sendall(b"GET /metrics HTTP/1.1\r\n" + b"Padding: 0123456789\r\n" * 50_000)
        assert connection.makefile("rb").read().startswith(b"HTTP/1.1 431")


def test_a_request_that_trickles_is_cut_off(respite):
    with connect(respite) as connection:
        connection.sendall(b"GET /")
        connection.settimeout(0.2)
        for _ in range(int(PATIENCE / 0.2)):
            try:
                connection.sendall(b"x")
                assert connection.recv(1) == b""
                return
            except ConnectionError:
                return
            except TimeoutError:
                assert respite.http("/healthz")[0] == 200
        raise AssertionError("still connected")


def test_idle_connections_cannot_keep_a_health_check_out(respite, cleanup):
    before = respite.metric("process_open_fds")
    for _ in range(300):
        cleanup(connect(respite))
    assert respite.http("/healthz")[0] == 200
    assert respite.metric("process_open_fds") < before + 100


def test_a_scrape_larger_than_a_socket_buffer_arrives_whole(start_respite):
    names = {f"{number}:{'x' * 200}" for number in range(300)}
    respite = start_respite(caches=[{"match": f"{name}*", "name": name} for name in names])
    assert respite.metrics().label_values("respite_misses_total", "cache") == names | {"default"}
