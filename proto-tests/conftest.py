"""Fixtures. Whatever they start is stopped when the test ends, last first.

Most tests need only `client` (through Respite, environment "prod") and `direct` (straight to Redis).
A test that stops, freezes or reconfigures its server takes `redis`, which it shares with nobody.
"""

import contextlib

import pytest

pytest.register_assert_rewrite("harness")

from harness import Redis, Relay, Respite  # noqa: E402
from harness.topologies import TOPOLOGIES, TOPOLOGY  # noqa: E402


def pytest_collection_modifyitems(config, items):
    """On Sentinel and Cluster, leaves out the tests that bring their own servers or need none."""

    def applies(item):
        fixtures = set(item.fixturenames)
        if TOPOLOGY == "cluster" and item.get_closest_marker("standalone"):
            return False
        if item.get_closest_marker("own_servers"):
            return False
        return fixtures & {"upstream", "respite"} or fixtures & {"start_respite", "start_redis"} == {
            "start_respite"
        }

    if TOPOLOGY != "standalone":
        config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
        items[:] = filter(applies, items)


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield lambda resource: stack.enter_context(contextlib.closing(resource))


@pytest.fixture(scope="session")
def topology():
    with contextlib.closing(TOPOLOGIES[TOPOLOGY]()) as servers:
        yield servers


@pytest.fixture
def upstream(topology):
    """The emptied servers that Respite forwards to by default."""
    topology.reset()
    return topology


@pytest.fixture
def start_redis(cleanup):
    """`start_redis(password=..., maxmemory="1mb")` starts a server for this test alone."""
    return lambda **options: cleanup(Redis(**options))


@pytest.fixture
def redis(start_redis):
    return start_redis()


@pytest.fixture
def start_relay(cleanup):
    """`start_relay(redis)` puts a relay in front of a server."""
    return lambda server: cleanup(Relay(server.address))


@pytest.fixture
def start_respite(request, cleanup):
    """`start_respite(wait="2s", upstream={"timeout": "1s"})` starts a proxy with those settings.

    It forwards to `server`, anything with a `url`, or else to the `upstream` fixture.
    """

    def start(server=None, *, arguments=(), variables=None, wait_for_upstream=True, **settings):
        upstream = settings.pop("upstream", {})
        if upstream is not None and "url" not in upstream:
            upstream = {"url": (server or request.getfixturevalue("upstream")).url, **upstream}
        proxy = Respite({"environment": "prod", "upstream": upstream, **settings}, arguments, variables)
        cleanup(proxy).start(wait_for_upstream)
        return proxy

    return start


@pytest.fixture
def start_caching(start_respite):
    """`start_caching(ttl="1h")` starts a proxy with one cache, "c" for `c:*`, that has those settings.

    Its `wait` and `lease` outlast a test's patience, so no hold ends by the clock unless the test asks.
    """

    def start(server=None, *, upstream=None, **cache):
        cache = {"match": "c:*", "name": "c", "wait": "40s", "lease": "60s", **cache}
        return start_respite(server, caches=[cache], upstream=upstream or {})

    return start


@pytest.fixture
def respite(start_respite):
    return start_respite()


@pytest.fixture
def client(respite):
    return respite.client()


@pytest.fixture
def direct(upstream):
    return upstream.client()


@pytest.fixture(params=[2, 3], ids=["resp2", "resp3"])
def protocol(request):
    return request.param


@pytest.fixture
def same_as_redis(respite, redis, protocol):
    """Pipelines commands through Respite and to a private Redis, checks that they agree, returns replies."""
    proxied, private = respite.client(protocol=protocol), redis.client(protocol=protocol)

    def compare(*commands):
        replies = proxied.pipeline(*commands)
        assert list(zip(commands, replies)) == list(zip(commands, private.pipeline(*commands)))
        return replies

    return compare
