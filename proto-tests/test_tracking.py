"""The app's own client-side caching."""

import pytest

from harness import OK, eventually, is_error, is_outage


@pytest.fixture
def tracker(respite):
    return respite.client(protocol=3)


def test_an_invalidation_names_the_bare_key(tracker, client):
    assert client("SET", "k", 1) == OK
    assert tracker.pipeline("CLIENT TRACKING ON", "GET k") == [OK, b"1"]
    assert client("SET", "k", 2) == OK
    assert tracker.push() == [b"invalidate", [b"k"]]


@pytest.mark.parametrize("options", [[], ["PREFIX", "user:"], ["PREFIX", "user:", "PREFIX", "post:"]])
def test_broadcasts_cover_this_environment_alone(tracker, direct, options):
    assert tracker("CLIENT", "TRACKING", "ON", "BCAST", *options) == OK
    for key in ["user:1", "staging:user:1", "prod:__respite__x", "prod:user:2"]:
        assert direct("SET", key, 1) == OK
    assert tracker.push() == [b"invalidate", [b"user:2"]]


def test_tracking_info_and_errors_name_bare_prefixes(same_as_redis):
    replies = same_as_redis(
        *["CLIENT TRACKINGINFO", "CLIENT GETREDIR", "CLIENT CACHING YES", "CLIENT TRACKING MAYBE"],
        *["CLIENT TRACKING ON PREFIX a", "CLIENT TRACKING ON BCAST PREFIX a PREFIX ab"],
        *["CLIENT TRACKING ON BCAST PREFIX a", "CLIENT TRACKING ON BCAST PREFIX ab", "CLIENT TRACKINGINFO"],
        *["CLIENT GETREDIR", "CLIENT TRACKING OFF", "CLIENT TRACKING ON BCAST", "CLIENT TRACKINGINFO"],
        *["CLIENT TRACKING OFF", "CLIENT TRACKING OFF NOSUCH", "CLIENT TRACKING ON REDIRECT x"],
    )
    assert is_error(replies[5], containing="overlaps")


def test_opting_in(tracker, client):
    client("MSET", "a", 1, "b", 1)
    tracker.pipeline("CLIENT TRACKING ON OPTIN", "GET a", "CLIENT CACHING YES", "GET b")
    client.pipeline("SET a 2", "SET b 2")
    assert tracker.push() == [b"invalidate", [b"b"]]


def test_tracking_ends_with_off_and_is_not_inherited(respite, tracker, client):
    client("SET", "k", 1)
    tracker.pipeline("CLIENT TRACKING ON", "GET k", "CLIENT TRACKING OFF")
    heir = respite.client(protocol=3)
    assert heir.pipeline("WATCH w", "GET k") == [OK, b"1"]
    client("SET", "k", 2)
    for each in (tracker, heir):
        assert each("GET", "k") == b"2" and not each.pushes


def test_flushing_invalidates(tracker, client):
    client("SET", "k", 1)
    tracker.pipeline("CLIENT TRACKING ON", "GET k")
    assert client("FLUSHDB") == OK
    assert tracker.push() in ([b"invalidate", [b"k"]], [b"invalidate", None])


def test_resp2_clients_redirect_to_a_subscriber(respite, client, direct):
    listener = respite.client()
    listener_id = listener("CLIENT", "ID")
    assert listener("SUBSCRIBE", "__redis__:invalidate") == [b"subscribe", b"__redis__:invalidate", 1]
    assert client.pipeline("SET k 1", f"CLIENT TRACKING ON REDIRECT {listener_id}", "GET k") == [OK, OK, b"1"]
    assert client("CLIENT", "GETREDIR") == listener_id
    assert direct("SET", "prod:k", 2) == OK
    assert listener.push() == [b"message", b"__redis__:invalidate", [b"k"]]


def test_a_redirect_cannot_name_a_connection_outside_this_sidecar(client, upstream):
    strangers = [upstream.client()("CLIENT", "ID") for _ in range(3)]
    stranger = next(each for each in strangers if each != client("CLIENT", "ID"))
    assert is_error(client("CLIENT", "TRACKING", "ON", "REDIRECT", stranger))


def test_a_redirect_that_finds_the_pool_full_keeps_no_connection(start_respite):
    client = start_respite(limits={"dedicated": 1}).client()
    reply = client("CLIENT", "TRACKING", "ON", "REDIRECT", client("CLIENT", "ID"))
    assert is_error(reply, containing="limits.dedicated")
    assert client("WATCH", "k") == OK


def test_a_redirect_whose_target_left_is_reported_broken(respite, tracker, client):
    with respite.client() as target:
        target_id = target("CLIENT", "ID")
        assert tracker.pipeline(f"CLIENT TRACKING ON REDIRECT {target_id}", "GET k") == [OK, None]
    eventually(lambda: not client.client_list("ID", target_id))
    assert client("SET", "k", 1) == OK
    assert tracker.push() == [b"tracking-redir-broken", target_id]


def test_a_redirect_that_died_disconnects_its_target_too(start_respite, start_relay, redis):
    relay = start_relay(redis)
    respite = start_respite(relay)
    tracker, target = respite.client(), respite.client(protocol=3)
    assert tracker("CLIENT", "TRACKING", "ON", "REDIRECT", target("CLIENT", "ID")) == OK
    relay.cut()
    for each in (tracker, target):
        assert all(map(is_outage, each.read_until_closed()))


def test_invalidations_follow_a_change_of_protocol(client, direct):
    client.pipeline("CLIENT TRACKING ON", "GET a", "GET b", "HELLO 3")
    assert direct("SET", "prod:a", 1) == OK
    assert client.push() == [b"invalidate", [b"a"]]
    client("HELLO", 2)
    assert direct("SET", "prod:b", 1) == OK
    assert client("GET", "b") == b"1" and not client.pushes


def test_a_ping_is_the_command_that_caching_no_applies_to(tracker, client):
    tracker.pipeline("CLIENT TRACKING ON OPTOUT", "CLIENT CACHING NO", "PING", "GET k")
    assert client("SET", "k", 1) == OK
    assert tracker("PING") == "PONG" and list(tracker.pushes) == [[b"invalidate", [b"k"]]]
