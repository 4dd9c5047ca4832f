"""Random pipelines on a few `caches` keys, with hang-ups and reloads: each reply is the right command's."""

import random
import signal

from harness import OK, QUEUED, eventually, in_parallel

CACHES = [
    {"match": "\\{t\\}hot*", "wait": "20ms", "lease": "200ms", "refresh_before": "20ms", "local": True},
    {"match": "\\{t\\}held*", "wait": "20ms", "lease": "200ms", "hold_pipeline": True, "stale_for": "20ms"},
]
KEYS = [b"{t}hot1", b"{t}hot2", b"{t}held1", b"{t}held2", b"{t}plain"]


def random_steps(rng):
    """Commands, each with the replies that it may get. A key's value is always its own name."""
    a, b = rng.choice(KEYS), rng.choice(KEYS)
    pairs = [[x, y] for x in (a, None) for y in (b, None)]
    return rng.choice(
        [
            *[[(("GET", a), [a, None])]] * 4,
            [(("GETEX", a, "PX", 40), [a, None])],
            [(("MGET", a, b), pairs)],
            [(("SET", a, a, "PX", 40), [OK])],
            [(("SET", a, a, "NX"), [OK, None])],
            [(("MSET", a, a, b, b), [OK])],
            [(("DEL", a, b), [0, 1, 2])],
            [(("EVAL", "return redis.call('DEL', KEYS[1])", 1, a), [0, 1])],
            [
                ("MULTI", [OK]),
                (("GET", a), [QUEUED]),
                (("SET", b, b), [QUEUED]),
                ("EXEC", [[a, OK], [None, OK]]),
            ],
            [("PING", ["PONG"])],
        ]
    )


def test_replies_stay_in_step_and_nothing_is_left_behind(start_respite, upstream):
    fleet = [start_respite(caches=CACHES, wait="20ms") for _ in range(2)]

    def churn(seed):
        rng = random.Random(seed)
        for _ in range(15):
            sidecar = rng.choice(fleet)
            with sidecar.client(protocol=rng.choice([2, 3])) as client:
                for hangs_up in [False] * 5 + [True]:
                    steps = [step for _ in range(rng.choice([1, 1, 2, 8])) for step in random_steps(rng)]
                    client.send_all([command for command, _ in steps])
                    for command, allowed in [] if hangs_up else steps:
                        assert client.read() in allowed, command
            if seed == 0:
                sidecar.signal(signal.SIGHUP)

    in_parallel(churn, range(12))
    eventually(lambda: all(sidecar.metric("respite_clients") == 0 for sidecar in fleet))
    eventually(lambda: not any(b"__respite__" in key for key in upstream.keys()))
