"""Stop a job on a cluster."""

import json
import urllib.request
from typing import Any

from apache_beam.options.pipeline_options import FlinkRunnerOptions, GoogleCloudOptions, PipelineOptions

from . import clusters

_ENDED = ("FINISHED", "FAILED", "CANCELED")
_SECONDS = 10  # for an answer


def job_name(options: PipelineOptions) -> str:
    return str(options.view_as(GoogleCloudOptions).job_name)


def _flink_address(options: PipelineOptions) -> str | None:
    master = options.view_as(FlinkRunnerOptions).flink_master.strip().rstrip("/")
    if master.startswith("["):  # "[auto]", and the other names of an embedded Flink
        return None
    return master if "://" in master else f"http://{master}"


def _ask(address: str, method: str = "GET") -> Any:
    with urllib.request.urlopen(urllib.request.Request(address, method=method), timeout=_SECONDS) as answer:
        return json.load(answer)


def try_to_cancel(options: PipelineOptions, result: Any) -> bool:
    """Ask for the job's end. False if it must be asked again, because Flink does not have the job yet.

    Beam's job server only stops waiting for a job on a Flink cluster, so Flink itself is asked where its address is
    known.
    """
    flink = _flink_address(options)
    if flink is None:
        result.cancel()
        return True
    ours = [each for each in _ask(f"{flink}/jobs/overview")["jobs"] if each["name"] == job_name(options)]
    for each in ours:
        if each["state"] not in _ENDED:
            _ask(f"{flink}/jobs/{each['jid']}?mode=cancel", "PATCH")
    return bool(ours)


def may_outlive_cancel(options: PipelineOptions) -> bool:
    """Whether the job may be on a Flink cluster that only the job server knows, with workers that are not ours."""
    is_portable = clusters.runner_name(options) == "portable"
    return is_portable and _flink_address(options) is None and not clusters.has_own_workers(options)
