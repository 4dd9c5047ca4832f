"""Clients that write uniquely tagged values without pause, and the audit of what became of each."""

import itertools
import random
import threading
import time
from dataclasses import dataclass

from .resp import OK, QUEUED, is_error, is_outage
from .waiting import eventually, in_background

# Redis's own ways of saying that it did not run a command.
REFUSALS = ("READONLY", "TRYAGAIN", "LOADING", "EXECABORT", "MASTERDOWN")


@dataclass
class Write:
    tag: bytes
    reply: object
    answered_at: float


class Writers:
    """Each client appends to a list of its own, in pipelines of writes, transactions and reads."""

    def __init__(self, respite, count, seed):
        self.keys = [f"log:{number}" for number in range(count)]
        self.writes = {key: [] for key in self.keys}
        self._stopping = threading.Event()
        self._threads = [
            in_background(self._write, respite.client(protocol=2 + number % 2), key, f"{seed} {key}")
            for number, key in enumerate(self.keys)
        ]

    def _write(self, client, key, seed):
        generator = random.Random(seed)
        tags = (f"{key}#{number}".encode() for number in itertools.count())
        while not self._stopping.wait(generator.uniform(0, 0.06)):
            batch = [(next(tags), generator.random() < 0.2) for _ in range(generator.randint(1, 8))]
            commands = []
            for tag, in_transaction in batch:
                push = ("RPUSH", key, tag)
                commands += ["MULTI", push, "EXEC"] if in_transaction else [push]
            client.send_all([*commands, ("LINDEX", key, -1), ("ECHO", tag)])
            for tag, in_transaction in batch:
                reply = self._read_transaction(client) if in_transaction else client.read()
                assert isinstance(reply, int) or is_outage(reply) or is_error(reply, REFUSALS), reply
                self.writes[key].append(Write(tag, reply, time.monotonic()))
            last, echo = client.read(), client.read()
            assert last is None or is_error(last) or last.startswith(f"{key}#".encode()), last
            assert echo == tag or is_error(echo), echo

    @staticmethod
    def _read_transaction(client):
        opened, queued, done = client.read(), client.read(), client.read()
        assert (opened == OK or is_outage(opened)) and (queued == QUEUED or is_outage(queued))
        return done[0] if isinstance(done, list) else done

    def wait_until_all_succeed(self):
        since = time.monotonic()

        def succeeded(writes):
            return writes and writes[-1].answered_at > since and isinstance(writes[-1].reply, int)

        def all_succeeded():
            for thread in self._threads:
                if thread.done():
                    raise RuntimeError("a writer stopped") from thread.exception()
            return all(map(succeeded, self.writes.values()))

        eventually(all_succeeded)

    def close(self):
        self._stopping.set()
        for thread in self._threads:
            thread.result()

    def audit(self, direct, lossy_periods):
        """Replication is asynchronous, so Redis itself may lose what it acknowledged in `lossy_periods`."""
        for key, writes in self.writes.items():
            stored = direct("LRANGE", f"prod:{key}", 0, -1)
            length_at = {tag: index + 1 for index, tag in enumerate(stored)}
            assert stored == [
                write.tag for write in writes if write.tag in length_at
            ], "repeated or reordered"
            for write in writes:
                if isinstance(write.reply, int):
                    excused = any(start <= write.answered_at <= end for start, end in lossy_periods)
                    assert length_at.get(write.tag, write.reply if excused else None) == write.reply, write
                elif not is_outage(write.reply, "may have run"):
                    assert write.tag not in length_at, write
