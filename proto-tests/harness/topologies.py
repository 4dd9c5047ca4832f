"""What stands behind the `upstream` fixture. $RESPITE_TOPOLOGY picks it.

A topology is a class that starts its servers when constructed, and has these members of `Redis`:
`url`, `client()`, `keys()`, `calls()`, `reset()` and `close()`.
"""

import os

from .cluster import Cluster
from .redis import Redis
from .sentinel import Sentinels

TOPOLOGIES = {"standalone": Redis, "sentinel": Sentinels, "cluster": Cluster}
TOPOLOGY = os.environ.get("RESPITE_TOPOLOGY", "standalone")
