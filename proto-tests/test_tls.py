"""TLS to Redis, and what a mistake in it looks like."""

import os
import socket
import ssl

import pytest

from harness import OK, Authority, Cluster, Sentinels, eventually, in_background, is_outage

pytestmark = pytest.mark.own_servers


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "ours")


@pytest.fixture
def secure(start_redis, authority):
    return start_redis(**authority.server_options())


@pytest.fixture
def failure_of(start_respite):
    """Starts a proxy that cannot connect, and returns its client's error, which its one log line repeats."""

    def start(server, **upstream):
        respite = start_respite(server, wait_for_upstream=False, upstream=upstream)
        reply = respite.client()("SET", "k", "v")
        assert is_outage(reply, "not sent")
        (line,) = eventually(lambda: [line for line in respite.log.splitlines() if "unavailable" in line])
        assert line.partition("unavailable: ")[2] in reply.text
        return reply.text

    return start


def test_carries_everything(start_respite, secure, authority):
    respite = start_respite(secure, upstream={"tls": {"ca_file": authority.file}})
    client, value = respite.client(), os.urandom(9_000_001)
    assert client.pipeline(("SET", "big", value), "GET big", "GET big") == [OK, value, value]
    assert client.pipeline(*["INCR n"] * 5000) == list(range(1, 5001))
    assert client.pipeline("RPUSH q v", "BLPOP q 1") == [1, [b"q", b"v"]]
    secure.stop()
    assert is_outage(client("GET", "n"))
    secure.start()
    assert eventually(lambda: client("INCR", "n") == 1)


def test_a_wrong_authority(failure_of, secure, tmp_path):
    assert "not trusted" in failure_of(secure, tls={"ca_file": Authority(tmp_path / "other").file})
    assert "upstream.tls.ca_file" in failure_of(secure)
    assert secure.keys() == []


def test_a_wrong_name(failure_of, start_respite, start_redis, authority):
    server = start_redis(**authority.server_options(valid_for="DNS:redis.test"))
    tls = {"ca_file": authority.file}
    assert "not for 127.0.0.1" in failure_of(server, tls=tls)
    assert "not for localhost" in failure_of(None, url=server.url.replace("127.0.0.1", "localhost"), tls=tls)
    assert "not for other.test" in failure_of(server, tls={**tls, "server_name": "other.test"})
    for name in ["redis.test", "redis.test."]:
        respite = start_respite(server, upstream={"tls": {**tls, "server_name": name}})
        assert respite.client()("SET", "k", "v") == OK


def test_tls_on_one_side_only(failure_of, secure, authority):
    assert "rediss://" in failure_of(None, url="redis://%s:%d" % secure.announced)
    assert "no answer" in failure_of(None, url="rediss://%s:%d" % secure.address, timeout="500ms")


def test_the_name_is_sent_in_the_handshake(start_respite, authority):
    names = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority.issue("server"))
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        in_background(lambda: context.wrap_socket(listener.accept()[0], server_side=True).close())
        upstream = {
            "url": f"rediss://localhost:{listener.getsockname()[1]}",
            "tls": {"ca_file": authority.file},
        }
        start_respite(upstream=upstream, wait_for_upstream=False)
        assert eventually(lambda: names) == ["localhost"]


def test_renewed_certificates_need_no_restart(start_respite, start_redis, authority, tmp_path):
    server = start_redis(**authority.server_options(), tls_auth_clients="yes")
    stranger = Authority(tmp_path / "stranger")
    cert_file, key_file = stranger.issue("client")
    tls = {"ca_file": stranger.file, "cert_file": cert_file, "key_file": key_file}
    client = start_respite(server, wait_for_upstream=False, upstream={"tls": tls}).client()
    assert "not trusted" in client("GET", "k").text

    with open(stranger.file, "a") as trusted, open(authority.file) as ours:
        trusted.write(ours.read())
    assert eventually(lambda: "not trusted" not in client("GET", "k").text)
    for new, old in zip(authority.issue("client"), (cert_file, key_file)):
        os.replace(new, old)
    assert eventually(lambda: client("SET", "k", "v") == OK)


@pytest.mark.parametrize("topology_class", [Sentinels, Cluster])
def test_discovered_servers_are_reached_over_tls_too(start_respite, cleanup, authority, topology_class):
    servers = cleanup(topology_class(password="secret", **authority.server_options()))
    upstream = {"url": servers.url.replace("://", "://:secret@"), "tls": {"ca_file": authority.file}}
    client = start_respite(upstream=upstream).client(password="secret")
    assert client.pipeline(*[f"SET k{n} v" for n in range(20)]) == [OK] * 20
    assert len(servers.keys()) == 20
