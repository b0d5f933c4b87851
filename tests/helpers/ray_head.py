"""A one-node Ray cluster that talks to nothing beyond loopback. It lasts until its input ends."""

import os
import sys

VARIABLES = {
    # Despite its name, on any system: use loopback, and ask no public address for the way out.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}

if __name__ == "__main__":
    os.environ.update(VARIABLES)
    import ray
    from ray._private.node import Node

    # Even with the dashboard and the statistics off, this process asks cloud metadata addresses.
    assert Node.start_api_server
    Node.start_api_server = lambda *_, **__: None
    head = ray.init(
        "local",
        num_cpus=2,
        num_gpus=0,
        resources={"TPU": 0},  # or, beside one, it would ask them too
        include_dashboard=False,
        object_store_memory=100_000_000,
        log_to_driver=False,
        _temp_dir=sys.argv[1],
    )
    print(head["gcs_address"], flush=True)
    sys.stdin.read()
    ray.shutdown()
