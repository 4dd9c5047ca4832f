"""Random command sequences get the same replies from a private Redis and, through Respite, a shared one."""

import hashlib
import os
import random

import pytest

pytestmark = pytest.mark.standalone

SEEDS = range(int(os.environ.get("DIFFERENTIAL_SEEDS", 3)))
KEYS = [b"a", b"b", b"1", b"w:1", b"w:2", b"", b"prod:a", b"staging:a", b"*", b"\xef\0", b"store", b"streams"]
PATTERNS = [b"*", b"w:*", b"?", b"*a", b"[ab]", b"\\*", b"prod:*", b"staging:*"]
VALUES = [b"1", b"2", b"3", b"", b"text", b"prod:a", b"EX", b"\r\n", b"x" * 300]

# K is a key, V a value, N a small number, P a pattern, T a far time and I a stream id.
COMMANDS = """
    GET K; SET K V; SET K V NX; SET K V XX GET; SET K V EXAT T; SETNX K V; GETSET K V; GETDEL K;
    MGET K K K; MSET K V K V; MSETNX K V K V; APPEND K V; INCRBY K N; STRLEN K; LCS K K; BITOP OR K K K;
    DEL K K; DEL K K K; UNLINK K; EXISTS K K; TOUCH K K; TYPE K; RENAME K K; RENAMENX K K; COPY K K REPLACE;
    GETEX K PERSIST; COPY K K DB N; MOVE K N; EXPIREAT K T; EXPIRETIME K; PERSIST K; OBJECT ENCODING K;
    RPUSH K V V; LPUSH K N; LPOP K; LRANGE K 0 -1; LMOVE K K LEFT RIGHT; RPOPLPUSH K K; LMPOP 2 K K LEFT;
    SORT K ALPHA; SORT K BY w:* GET # GET w:*; SORT K ALPHA LIMIT 0 N STORE K; SORT_RO K ALPHA GET staging:*;
    HSET K V V; HGET K V; HMGET K V V; HGETALL K; HDEL K V; HSCAN K 0 MATCH P; KEYS P; GET; ZDIFF 3 K;
    SADD K N N; SMEMBERS K; SMOVE K K N; SUNION K K; SINTERSTORE K K K; SINTERCARD 2 K K LIMIT N;
    ZADD K N V; ZRANGE K 0 -1 WITHSCORES; ZSCORE K V; ZUNIONSTORE K 2 K K WEIGHTS N N; ZDIFF 2 K K;
    ZRANGESTORE K K 0 N; ZMPOP 2 K K MIN; ZPOPMAX K; PFADD K V; PFCOUNT K K; PFMERGE K K;
    GEOADD K N N V; GEORADIUS K N N 500 km STORE K; GEOSEARCHSTORE K K FROMLONLAT N N BYRADIUS 500 km;
    XADD K I V V; XRANGE K - +; XREAD COUNT N STREAMS K K 0 0; XGROUP CREATE K g 0 MKSTREAM;
    XREADGROUP GROUP g streams STREAMS K >; XACK K g I; XPENDING K g; PUBLISH K V; PING; ECHO V
"""
# Only where they cannot block: inside a transaction.
BLOCKING = (
    "BLPOP K K 0; BRPOP K 0; BLMOVE K K LEFT LEFT 0; BLMPOP 0 1 K RIGHT; BZPOPMIN K K 0; BZMPOP 0 1 K MAX"
)
OUTSIDE_TRANSACTIONS = "DBSIZE; WATCH K K; UNWATCH; SELECT 0; SELECT 0; SELECT N; DISCARD; EXEC"
UNORDERED = {b"KEYS", b"SMEMBERS", b"SUNION"}
SCRIPTS = [
    b"return redis.pcall(unpack(ARGV))",
    b"local reply = redis.call(unpack(ARGV))\nreturn {KEYS, reply}",
]


class Traffic:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._streams = 0

    def batch(self):
        return [command for _ in range(self._random.choice([1, 1, 5, 30])) for command in self._step()]

    def _step(self):
        choice = self._random.random()
        if choice < 0.004:
            return [self._command("FLUSHDB; FLUSHALL")]
        if choice < 0.08:
            return [self._command(OUTSIDE_TRANSACTIONS)]
        if choice < 0.18:
            body = [self._in_transaction() for _ in range(self._random.randrange(6))]
            return [[b"MULTI"], *body, self._command("EXEC; EXEC; EXEC; DISCARD")]
        return [self._script() if choice < 0.35 else self._command(COMMANDS)]

    def _in_transaction(self):
        kind = self._random.choice([COMMANDS] * 6 + [BLOCKING, BLOCKING, "SELECT N; SELECT 0", None])
        return self._command(kind) if kind else self._script()

    def _script(self):
        while (call := self._command(COMMANDS))[0] in UNORDERED:
            pass
        script = self._random.choice(SCRIPTS)
        start = self._random.choice(
            [[b"EVAL", script], [b"EVALSHA", hashlib.sha1(script).hexdigest().encode()]]
        )
        return [*start, b"1", self._word("K"), *call]

    def _command(self, templates):
        return [self._word(word) for word in self._random.choice(templates.split(";")).split()]

    def _word(self, word):
        self._streams += word == "I"
        choices = {
            "K": KEYS,
            "V": VALUES,
            "P": PATTERNS,
            "N": [b"1", b"2", b"3"],
            "T": [b"99999999998", b"99999999999"],
            "I": [b"%d-1" % self._streams],
        }
        return self._random.choice(choices.get(word, [word.encode()]))


def with_keepttl(command):
    """The one intended difference."""
    return [*command, b"KEEPTTL"] if command[0] == b"SET" and b"EXAT" not in command else command


def comparable(commands, replies):
    """Pairs each command with its reply, EXEC's parts included, and sorts replies that have no order."""
    queued = []
    for command, reply in zip(commands, replies):
        if command[0] == b"MULTI":
            queued = []
        elif reply == "QUEUED":
            queued.append(command)
        if command[0] == b"EXEC" and isinstance(reply, list):
            assert len(reply) == len(queued)
            yield from comparable(queued, reply)
        else:
            yield command, sorted(reply) if command[0] in UNORDERED and isinstance(reply, list) else reply


def contents(client, prefix):
    """Maps (database, name) to the value and expiry, for names under the prefix and for all others."""
    inside, outside = {}, {}
    for database in range(4):
        for key in client.pipeline(("SELECT", database), "KEYS *")[1]:
            state = client.pipeline(("DEBUG", "DIGEST-VALUE", key), ("EXPIRETIME", key))
            (inside if key.startswith(prefix) else outside)[database, key.removeprefix(prefix)] = state
    return inside, outside


@pytest.mark.parametrize("seed", SEEDS)
def test_replies_agree_and_other_environments_are_untouched(respite, direct, redis, protocol, seed):
    for database in range(4):
        names = [b"staging:only-theirs", *[start + key for start in (b"", b"staging:") for key in KEYS]]
        foreign = [("SET", name, "only-theirs") for name in names if not name.startswith(b"prod:")]
        direct.pipeline(("SELECT", database), *foreign)
    _, foreign_before = contents(direct, b"prod:")
    proxied, private = respite.client(protocol=protocol), redis.client(protocol=protocol)
    for script in SCRIPTS:
        assert proxied("SCRIPT", "LOAD", script) == private("SCRIPT", "LOAD", script)

    traffic = Traffic(f"{seed}/{protocol}")
    for _ in range(200):
        commands = traffic.batch()
        ours, theirs = proxied.pipeline(*commands), private.pipeline(*map(with_keepttl, commands))
        for our, their in zip(comparable(commands, ours), comparable(commands, theirs)):
            assert our == their

    assert contents(direct, b"prod:") == (contents(redis.client(), b"")[0], foreign_before)
