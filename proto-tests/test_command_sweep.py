"""Every command that the server lists is either confined or refused.

Example calls are built from COMMAND DOCS, which Respite does not read, and a relay shows what is forwarded.
"""

import itertools
import re

import pytest

from harness import is_error, is_refusal

# Commands without keys that may be let through. Each was reviewed: it names no key or channel, or
# Respite answers it itself, or a test of its own shows it confined. Any other must be refused.
REVIEWED = set(
    """
    ping echo time lastsave role lolwut info command wait waitaof quit reset hello auth select
    multi exec discard unwatch readonly readwrite asking
    keys scan dbsize randomkey flushdb flushall
    publish subscribe psubscribe unsubscribe punsubscribe
    pubsub|channels pubsub|numsub pubsub|numpat pubsub|shardchannels pubsub|shardnumsub
    script|load script|exists
    client|id client|info client|list client|getname client|setname client|setinfo
    client|tracking client|trackinginfo client|getredir client|caching
    command|count command|docs command|info command|list command|getkeys command|getkeysandflags
    config|get acl|whoami module|list
    cluster|info cluster|keyslot cluster|myid cluster|nodes cluster|shards cluster|slots
    """.split()
)
# These have key specs, but reach past the keys that they declare.
MUST_BE_REFUSED = {"migrate", "fcall", "fcall_ro", "clusterscan"}
FOREIGN = b"staging:foreign"


def holds_keys(argument):
    return argument[b"type"] == b"key" or any(map(holds_keys, argument.get(b"arguments", [])))


class Examples:
    """Calls of a command: its required arguments, with and without each optional one that holds a key."""

    def __init__(self, server):
        # A command that dials out is given the test's own server.
        self._by_name = {"host": server.host, "ip": server.host, "port": server.port, "script": "return 1"}
        self._by_name |= {"shardchannel": "KEY", "channel": "KEY", "unit": "m", "numkeys": 2}

    def of(self, name, arguments):
        return [[*name.split("|"), *words] for words in self._sequence(arguments)]

    def _sequence(self, arguments):
        return [sum(choice, []) for choice in itertools.product(*map(self._forms, arguments))]

    def _forms(self, argument):
        flags, kind = argument.get(b"flags", ()), argument[b"type"]
        name = argument[b"name"].decode()
        if "optional" in flags and not holds_keys(argument):
            return [[]]
        if kind == b"oneof":
            forms = [form for each in argument[b"arguments"] for form in self._forms(each)]
            forms = forms if holds_keys(argument) else forms[:1]
        elif kind == b"block":
            forms = self._sequence(argument[b"arguments"])
        elif kind == b"pure-token":
            forms = [[]]
        else:
            by_kind = {b"key": "KEY", b"double": "0.001", b"integer": 1, b"unix-time": 1}
            forms = [[self._by_name.get(name, by_kind.get(kind, "VALUE"))]]
        if "multiple" in flags:
            forms = [form * 2 for form in forms]
        if b"token" in argument:
            forms = [[argument[b"token"].decode(), *form] for form in forms]
        # A count of keys comes before them, so those cannot be left out.
        return forms + [[]] if "optional" in flags and "multiple" not in flags else forms


def without_docs(name, info):
    """Module commands may have no docs. Their arity and first key are enough."""
    words = name.split("|")
    words += ["1"] * (abs(info[1]) - len(words))
    if info[3]:
        words[info[3]] = "KEY"
    return [words]


def catalogue(server):
    """Yields each command's name, whether it takes keys, and example calls."""
    direct, examples = server.client(protocol=3), Examples(server)
    for name in sorted(each.decode() for each in direct("COMMAND", "LIST")):
        (info,) = direct("COMMAND", "INFO", name)
        if info[9] and info[1] != -1:
            continue  # Only a container: its subcommands are listed too.
        arguments = direct("COMMAND", "DOCS", name).get(name.encode(), {}).get(b"arguments")
        calls = examples.of(name, arguments) if arguments else without_docs(name, info)
        yield name, bool(info[8]), [call + ["1"] * (abs(info[1]) - len(call)) for call in calls]


@pytest.fixture
def server(start_redis):
    server = start_redis(hz=500)
    server.client().pipeline(("SET", FOREIGN, "theirs"))
    server.client()("SUBSCRIBE", FOREIGN)
    return server


def numbered(call):
    """Gives each key and value a name of its own, so that it can be recognised on the wire."""
    return [f"<{word.lower()}{n}>" if word in ("KEY", "VALUE") else word for n, word in enumerate(call)]


def untouched(server):
    foreign = [key for key in server.keys() if not key.startswith(b"prod:")]
    return foreign == [FOREIGN] and server.client()("GET", FOREIGN) == b"theirs"


def test_every_key_of_every_command_is_prefixed(start_respite, start_relay, server):
    relay = start_relay(server)
    respite = start_respite(relay, wait="0s")
    relay.recording = True
    faults, confined = [], set()
    for name, keyed, calls in catalogue(server):
        for call in map(numbered, calls if keyed else []):
            relay.requests.clear()
            with respite.client() as client:
                reply = client(*call)
            sent = set(re.findall(rb"\r\n([^\r\n]*<\w+>)(?=\r\n)", relay.requests))
            keys = {b"prod:" + word.encode() for word in call if str(word).startswith("<key")}
            values = {word.encode() for word in call if str(word).startswith("<value")}
            if is_refusal(reply) and not sent:
                continue
            if name in MUST_BE_REFUSED or not sent <= keys | values or "prod:" in repr(reply):
                faults.append((call, sent, reply))
            elif keys <= sent:
                confined.add(name)
            elif name not in ("evalsha", "evalsha_ro", "sunsubscribe"):
                faults.append((call, "was not forwarded", reply))
    assert faults == []
    assert len(confined) > 170 and {"sort", "xreadgroup", "object|encoding", "spublish"} <= confined
    assert untouched(server)


def test_every_command_without_keys_is_refused_or_reviewed(start_respite, server):
    respite = start_respite(server)
    faults, refused = [], set()
    for name, keyed, calls in catalogue(server):
        if keyed:
            continue
        with respite.client() as client:
            reply = client(*numbered(calls[0]))
        if is_refusal(reply):
            refused.add(name)
            if server.calls(name):
                faults.append((name, "was refused, yet it ran"))
        elif name not in REVIEWED and not name.endswith("|help") or "foreign" in repr(reply):
            faults.append((name, reply))
    assert faults == []
    assert {"shutdown", "config|set", "monitor", "swapdb", "function|load", "acl|setuser"} <= refused
    assert untouched(server)


def test_every_command_is_confined_inside_scripts_too(start_respite, server):
    client = start_respite(server).client()
    monitor = server.client()
    monitor("MONITOR")
    for _, _, calls in catalogue(server):
        for call in calls:
            assert "foreign" not in repr(
                client("EVAL", "return redis.pcall(unpack(ARGV))", 0, *numbered(call))
            )
    assert not is_error(client("EVAL", "return redis.call('EXISTS', 'the end')", 0))

    ran = []
    while "the end" not in (line := monitor.read()) or " lua] " not in line:
        ran += [line] * (" lua] " in line)
    assert len(ran) > 150
    assert [line for line in ran if '"<key' in line] == []
    # The docs of these two do not say that their argument names keys.
    assert {line.split('"')[1] for line in ran if "prod:<value" in line} == {"keys", "cluster"}
    assert untouched(server)
