"""Loopback ports that no other test process takes, even while their server is stopped."""

import random
import socket
from collections import deque

# Below the kernel's ephemeral range, so that no outgoing connection lands on one.
_PORTS = range(11000, 32000)
_random = random.SystemRandom()
# An abstract Unix socket named after a port is a lock that dies with its process.
# Locks are given up oldest first, long after their test ended.
_locks = deque()
_MOST_LOCKS = 200


def free_port():
    while True:
        port = _random.choice(_PORTS)
        lock = socket.socket(socket.AF_UNIX)
        try:
            lock.bind(f"\0respite-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            lock.close()
            continue
        _locks.append(lock)
        if len(_locks) > _MOST_LOCKS:
            _locks.popleft().close()
        return port
