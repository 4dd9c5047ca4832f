"""A cluster-aware library, unchanged, on a real Cluster and through Respite."""

from harness import Cluster


def test_ioredis_in_cluster_mode(run_app, start_respite, cleanup):
    cluster = cleanup(Cluster(replicas=False))
    assert run_app("node/ioredis-cluster.js", cluster.primaries[0]).endswith("passed\n")
    assert run_app("node/ioredis-cluster.js", start_respite(cluster)).endswith("passed\n")
    assert b"prod:key:0" in cluster.keys()
