"""Ray's side of a cluster ingest: the driver's process, and what each worker runs."""

import hashlib
import logging
import os
import pickle
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import Any

from rag.core.errors import ClusterError, ThroughlineError
from rag.ingest.workers.child_process import link_to_parent

_RETRIES = 3  # of a call whose worker died
_SHARED_CODE = ("core", "text", "models", "graph/extraction", "ingest")


def serve() -> None:
    """Join a cluster and reply with its CPUs, or with what went wrong. Then pass calls on."""
    requests, reply = link_to_parent()
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray

        ray.init(next(requests), logging_level=logging.ERROR, log_to_driver=False)
        cpus = int(ray.cluster_resources().get("CPU", 0))
    except Exception as error:  # noqa: BLE001 - Ray has many ways to refuse
        reply(_last_line(error))
        return
    reply(cpus or "it has no CPUs")
    remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(_sent_whole())

    def pass_back(number: int, future: Future[bytes]) -> None:
        try:
            outcome = future.result()
        except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError):
            outcome = pickle.dumps(RuntimeError(f"{_RETRIES + 1} workers in turn died of it"))
        except Exception as error:  # noqa: BLE001 - `work` itself raises nothing
            outcome = pickle.dumps(
                ClusterError(
                    f"The Ray cluster cannot do the work ({_last_line(error)}). Check that its "
                    "nodes are up and have this Throughline, and run the ingest again."
                )
            )
        reply((number, outcome))

    for number, call in requests:
        remote.remote(_code_digest(), call).future().add_done_callback(partial(pass_back, number))


def work(code_digest: str, call: bytes) -> bytes:
    """On a worker, make a pickled call, and return its result or its error, pickled."""
    try:
        if code_digest != _code_digest():
            raise ClusterError(
                "A Ray worker has another version of Throughline, which might index differently. "
                "Install this one on every node, and start Ray there again."
            )
        return pickle.dumps(pickle.loads(call)())
    except ThroughlineError as error:
        return pickle.dumps(error)
    except Exception as error:  # noqa: BLE001 - a library's own error may not unpickle
        return pickle.dumps(RuntimeError(repr(error)))


def _sent_whole() -> Any:
    """Ray sends an inner function's code, so a node that lacks Throughline fails at the call."""

    def ingest(code_digest: str, call: bytes) -> bytes:
        from rag.ingest.workers.ray_driver import work

        return work(code_digest, call)

    return ingest


@cache
def _code_digest() -> str:
    digest, package = hashlib.sha256(), Path(__file__).parents[2]
    for file in sorted(file for name in _SHARED_CODE for file in (package / name).rglob("*.py")):
        digest.update(file.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def _last_line(error: Exception) -> str:
    return (str(error).strip() or repr(error)).splitlines()[-1].rstrip(".")
