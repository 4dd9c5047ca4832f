"""Channels are confined like keys."""

import pytest

from harness import OK, Push, eventually, is_error


def subscriber(server, command, protocol=2):
    client = server.client(protocol=protocol)
    verb, *names = command.split()
    client.send(verb, *names)
    for count, name in enumerate(names, 1):
        assert client.push() == [verb.lower().encode(), name.encode(), count]
    return client


@pytest.mark.parametrize(
    "subscribe, publish, message",
    [
        ("SUBSCRIBE other news", "PUBLISH", [b"message", b"news", b"prod:hi"]),
        ("PSUBSCRIBE *", "PUBLISH", [b"pmessage", b"*", b"news", b"prod:hi"]),
        ("SSUBSCRIBE news", "SPUBLISH", [b"smessage", b"news", b"prod:hi"]),
    ],
)
def test_messages_stay_in_the_environment(respite, client, direct, protocol, subscribe, publish, message):
    listener = subscriber(respite, subscribe, protocol)
    assert direct.pipeline((publish, "news", "bare"), (publish, "staging:news", "theirs")) == [0, 0]
    assert not is_error(client(publish, "news", "prod:hi"))
    received = listener.push()
    assert received == message and isinstance(received, Push) == (protocol == 3)


@pytest.mark.standalone
@pytest.mark.parametrize(
    "commands",
    [
        "SUBSCRIBE a b a; PSUBSCRIBE p*; UNSUBSCRIBE b nosuch; UNSUBSCRIBE; PING; PUNSUBSCRIBE; GET k",
        "UNSUBSCRIBE; PUNSUBSCRIBE; SUNSUBSCRIBE; UNSUBSCRIBE a b; SET k v; GET k",
        "SET k v; SUBSCRIBE a; PING; PING hi; SUBSCRIBE; UNSUBSCRIBE a; GET k; PING",
        "SUBSCRIBE a; GET k; CLIENT GETNAME; SELECT 1; ECHO hi; DBSIZE; UNSUBSCRIBE",
        "SSUBSCRIBE s t; SUBSCRIBE a; UNSUBSCRIBE; PING; SUNSUBSCRIBE s; SUNSUBSCRIBE; PING",
        "SUBSCRIBE a; PSUBSCRIBE b; RESET; PUBLISH a gone; HGETALL none",
        "SUBSCRIBE a; UNSUBSCRIBE; SUBSCRIBE prod:b; UNSUBSCRIBE; INCR n; SUBSCRIBE c; UNSUBSCRIBE c",
    ],
)
def test_subscribing_gives_the_frames_that_redis_gives(respite, redis, protocol, commands):
    def frames(server):
        client = server.client(protocol=protocol)
        client.send_all([*commands.split("; "), "QUIT"])
        return [(type(frame), frame) for frame in client.read_until_closed()]

    assert frames(respite) == frames(redis)


def test_unsubscribing_from_everything_confirms_each_channel(respite, protocol):
    listener = subscriber(respite, "SUBSCRIBE a b c", protocol)
    listener.send_all(["UNSUBSCRIBE", "INCR n"])
    frames = [listener.push() for _ in range(3)]
    assert sorted(frame[1] for frame in frames) == [b"a", b"b", b"c"]
    assert [frame[2] for frame in frames] == [2, 1, 0] and listener.read() == 1


def test_a_resp2_reply_that_looks_like_a_message_is_left_alone(client):
    client.pipeline("SUBSCRIBE a", "UNSUBSCRIBE", "RPUSH l message prod:a hi")
    assert client("LRANGE", "l", 0, -1) == [b"message", b"prod:a", b"hi"]


def test_a_resp3_subscriber_keeps_sending_commands(respite):
    listener = subscriber(respite, "SUBSCRIBE c", protocol=3)
    replies = listener.pipeline(*[command for n in range(100) for command in (f"PUBLISH c {n}", "INCR n")])
    assert replies[1::2] == list(range(1, 101))
    assert [listener.push() for _ in range(100)] == [[b"message", b"c", b"%d" % n] for n in range(100)]


@pytest.mark.standalone
def test_publishing_to_oneself_inside_a_transaction(respite):
    listener = subscriber(respite, "SUBSCRIBE c", protocol=3)
    listener.send_all(["MULTI", "PUBLISH c hi", "INCR n", "EXEC", "INCR n", "QUIT"])
    frames = listener.read_until_closed()
    assert frames[-2:] == [2, OK]
    assert "[b'message', b'c', b'hi']" in repr(frames) and "prod" not in repr(frames)


@pytest.mark.standalone
def test_pubsub_introspection_shows_this_environment(respite, upstream, protocol):
    listeners = [subscriber(respite, command) for command in ["SUBSCRIBE mine", "SSUBSCRIBE shard"]]
    subscriber(upstream, "SUBSCRIBE staging:theirs mine")
    subscriber(upstream, "SSUBSCRIBE staging:shard")
    client = respite.client(protocol=protocol)
    assert client.pipeline("PUBSUB CHANNELS", "PUBSUB CHANNELS *i*", "PUBSUB SHARDCHANNELS") == [
        *[[b"mine"], [b"mine"], [b"shard"]]
    ]
    assert client("PUBSUB", "NUMSUB", "mine", "staging:theirs") == [b"mine", 1, b"staging:theirs", 0]
    assert client("PUBSUB", "SHARDNUMSUB", "shard") == [b"shard", 1]
    listeners[0].close()
    eventually(lambda: client("PUBSUB", "CHANNELS") == [])


@pytest.mark.standalone
@pytest.mark.parametrize(
    "subscribe, message",
    [
        ("SUBSCRIBE __keyspace@0__:k", [b"message", b"__keyspace@0__:k", b"set"]),
        ("SUBSCRIBE __keyevent@0__:set", [b"message", b"__keyevent@0__:set", b"k"]),
        ("PSUBSCRIBE __keyspace@0__:*", [b"pmessage", b"__keyspace@0__:*", b"__keyspace@0__:k", b"set"]),
        ("PSUBSCRIBE __keyspace@*__:k", [b"pmessage", b"__keyspace@*__:k", b"__keyspace@0__:k", b"set"]),
        ("PSUBSCRIBE __keyevent@*__:*", [b"pmessage", b"__keyevent@*__:*", b"__keyevent@0__:set", b"k"]),
        ("PSUBSCRIBE __keyevent@*", [b"pmessage", b"__keyevent@*", b"__keyevent@0__:set", b"k"]),
        ("PSUBSCRIBE __key*__:*", [b"pmessage", b"__key*__:*", b"__keyspace@0__:k", b"set"]),
    ],
)
def test_keyspace_notifications_are_filtered_and_translated(respite, direct, protocol, subscribe, message):
    assert direct("CONFIG", "SET", "notify-keyspace-events", "KEA") == OK
    listener = subscriber(respite, subscribe, protocol)
    direct.pipeline(
        *["SET k 1", "SET staging:k 1", "SET staging__:prod:k 1", "SET prod:__respite__x 1", "SET prod:k 1"]
    )
    listener.send("QUIT")
    frames = listener.read_until_closed()
    assert frames[0] == message
    assert len(frames) == (3 if "__key*" in subscribe else 2)


@pytest.mark.standalone
def test_an_expiry_event_names_the_bare_key(respite, client, direct):
    assert direct("CONFIG", "SET", "notify-keyspace-events", "Ex") == OK
    listener = subscriber(respite, "SUBSCRIBE __keyevent@0__:expired")
    assert direct("SET", "staging:session", 1, "PX", 1) == client("SET", "session", 1, "PX", 20) == OK
    assert listener.push() == [b"message", b"__keyevent@0__:expired", b"session"]


@pytest.mark.standalone
def test_publishing_on_a_notification_channel_reaches_no_other_environment(client, upstream):
    stranger = subscriber(upstream, "SUBSCRIBE __keyevent@0__:expired __keyspace@0__:staging:k")
    client.pipeline("PUBLISH __keyevent@0__:expired staging:k", "PUBLISH __keyspace@0__:staging:k del")
    assert stranger("PING") == [b"pong", b""]
