"""Waiting for a condition instead of sleeping, and running things side by side."""

import threading
import time
from concurrent.futures import Future

# How long anything that must happen may take. It is generous because machines are loaded.
PATIENCE = 20.0


def eventually(condition, timeout=PATIENCE, interval=0.01):
    """Returns the first true result of `condition()`. A failed assertion in it counts as not yet."""
    deadline = time.monotonic() + timeout
    while True:
        expired = time.monotonic() > deadline
        try:
            result = condition()
        except AssertionError:
            if expired:
                raise
        else:
            if result:
                return result
            assert not expired, f"still {result!r} after {timeout} s"
        time.sleep(interval)


def in_background(function, *arguments):
    """Starts `function` on a thread and returns its Future."""
    future = Future()

    def run():
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def in_parallel(function, items):
    """Calls `function` on every item, each on its own thread, all released together. Returns the results."""
    items = list(items)
    start = threading.Barrier(len(items))

    def run(item):
        start.wait()
        return function(item)

    return [future.result() for future in [in_background(run, item) for item in items]]
