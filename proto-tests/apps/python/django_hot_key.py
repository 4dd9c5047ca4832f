"""Threads on one redis-py pool poll a key through Django's get_or_set. Prints the recomputes as JSON.

Arguments: the key's lifetime in seconds, and the number of refreshes to wait for.
"""

import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import django_site  # noqa: F401
from django.core.cache import cache

LIFETIME, REFRESHES = map(int, sys.argv[1:])
READERS = 20
recomputes = []
served = set()
progress = threading.Condition()


def recompute():
    """A refresh lasts until every other reader has had a value during it."""
    with progress:
        record = {"started": time.monotonic()}
        recomputes.append(record)
        generation = len(recomputes)
        served.clear()
        patience = 0.3 if generation == 1 else LIFETIME
        record["others_were_served"] = progress.wait_for(lambda: len(served) == READERS - 1, patience)
    return generation


def poll(reader):
    newest = 0
    while newest <= REFRESHES:
        generation = cache.get_or_set("ranking", recompute, LIFETIME)
        assert generation >= newest
        newest = generation
        with progress:
            served.add(reader)
            progress.notify_all()
        time.sleep(0.02)


with ThreadPoolExecutor(READERS) as pool:
    list(pool.map(poll, range(READERS)))
print(json.dumps(recomputes))
