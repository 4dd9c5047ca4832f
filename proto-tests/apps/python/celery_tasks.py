"""Celery, with Redis as broker and result store. The program starts a second copy of itself as the worker."""

import os
import subprocess
import sys

from celery import Celery, chord

app = Celery("shop", broker=os.environ["APP_REDIS_URL"], backend=os.environ["APP_REDIS_URL"])


@app.task(name="add")
def add(left, right):
    return left + right


@app.task(name="total")
def total(numbers):
    return sum(numbers)


@app.task(name="flaky", bind=True)
def flaky(task):
    if task.request.retries < 2:
        raise task.retry(countdown=0)
    return task.request.retries


def call_tasks():
    assert add.delay(2, 3).get(timeout=60) == 5
    assert add.apply_async((1, 1), queue="urgent", priority=3).get(timeout=60) == 2
    assert (add.s(1, 2) | add.s(10)).delay().get(timeout=60) == 13
    assert chord(add.s(number, number) for number in range(10))(total.s()).get(timeout=60) == 90
    assert flaky.delay().get(timeout=60) == 2
    assert isinstance(add.delay(1, "one").get(timeout=60, propagate=False), TypeError)
    assert app.control.ping(["worker@test"], timeout=60) == [{"worker@test": {"ok": "pong"}}]


if sys.argv[1:] == ["worker"]:
    app.worker_main(["worker", "--concurrency=2", "--queues=celery,urgent", "--hostname=worker@test"])
else:
    worker = subprocess.Popen([sys.executable, __file__, "worker"], stdout=sys.stderr)
    call_tasks()
    worker.terminate()
    assert worker.wait() == 0
    print("passed")
