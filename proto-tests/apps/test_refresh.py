"""Real clients poll a hot key under `refresh_before`: one recompute a lifetime, and nobody else waits."""

import json
from itertools import pairwise

import pytest

LIFETIME = 6
REFRESHES = 3


@pytest.mark.parametrize("program", ["python/django_hot_key.py", "node/ioredis-hot-key.js"])
def test_one_reader_refreshes_while_the_others_keep_their_value(program, run_app, redis, start_respite):
    cache = {"match": "*ranking", "wait": "10s", "lease": "20s", "refresh_before": f"{LIFETIME // 2}s"}
    respite = start_respite(redis, caches=[cache])

    recomputes = json.loads(run_app(program, respite, LIFETIME, REFRESHES))

    assert len(recomputes) == 1 + REFRESHES
    for earlier, later in pairwise(recomputes):
        assert later["started"] - earlier["started"] >= LIFETIME / 2
        assert later["others_were_served"]
    metrics = respite.metrics()
    assert metrics("respite_refreshes_total", trigger="miss", result="filled") == 1
    assert metrics("respite_refreshes_total", trigger="early", result="filled") == REFRESHES
    assert metrics("respite_hold_timeouts_total") == 0
