"""What stands behind the `upstream` fixture. $RESPITE_TOPOLOGY picks it.

A topology is a class that starts its servers when constructed, and has these members of `Redis`:
`url`, `client()`, `keys()`, `calls()`, `reset()` and `close()`.
"""

import os

from .redis import Redis

TOPOLOGIES = {"standalone": Redis}
TOPOLOGY = os.environ.get("RESPITE_TOPOLOGY", "standalone")
