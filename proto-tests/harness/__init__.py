"""What the scenario tests are built from. The fixtures that own these objects are in conftest.py."""

from .certificates import Authority
from .client import Client, Closed
from .cluster import Cluster, slot_of
from .metrics import Metrics
from .ports import free_port
from .redis import Redis
from .relay import Relay
from .resp import OK, QUEUED, Error, Push, encode, is_error, is_outage, is_refusal
from .respite import Respite, run_respite
from .sentinel import Sentinels
from .waiting import PATIENCE, eventually, in_background, in_parallel

__all__ = [
    "Authority",
    "Client",
    "Closed",
    "Cluster",
    "Error",
    "Metrics",
    "OK",
    "PATIENCE",
    "Push",
    "QUEUED",
    "Redis",
    "Relay",
    "Respite",
    "Sentinels",
    "encode",
    "eventually",
    "free_port",
    "in_background",
    "in_parallel",
    "is_error",
    "is_outage",
    "is_refusal",
    "run_respite",
    "slot_of",
]
