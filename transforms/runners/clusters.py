"""Flink and Dataflow: check their options before any work starts, ship the code to their workers, cancel a job."""

import base64
import hashlib
import json
import re
import urllib.request
import uuid
import zipfile
from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from apache_beam.options import pipeline_options as views
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners.runner import create_runner

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.storage import files

_BUCKET_FOLDER = re.compile(r"gs://[a-z0-9][-_a-z0-9.]+[a-z0-9]/.+")
_EMBEDDED_FLINK = ("[auto]", "[local]")
_PACKAGES = ("sensegrow", "sensegrow.bootstrap", "sensegrow.rules", "sensegrow.transforms")  # a checkout has them apart
_WORKER_EXTRAS = ("languages",)  # workers get those packages of these extras that the driver has
_FLINK_END_STATES = ("FINISHED", "FAILED", "CANCELED")
_REQUEST_SECONDS = 10


def runner_name(options: PipelineOptions) -> str:
    """Return the Beam runner's short name, such as `dataflow`."""
    return (options.view_as(views.StandardOptions).runner or "direct").rpartition(".")[2].lower().removesuffix("runner")


def has_loopback_workers(options: PipelineOptions) -> bool:
    """Tell whether the driver itself starts the workers of a portable runner, on this machine."""
    environment = options.view_as(views.PortableOptions).environment_type
    if environment:
        return bool(environment == "LOOPBACK")
    if runner_name(options) == "flink":
        return options.view_as(views.FlinkRunnerOptions).flink_master in _EMBEDDED_FLINK
    return runner_name(options) == "prism"


def _check_dataflow(options: PipelineOptions) -> None:
    """Check Dataflow's options offline. Beam would ask Google for missing ones, and only once a job is built."""
    cloud = options.view_as(views.GoogleCloudOptions)
    missing = [f"--{name}" for name in ("project", "region", "temp_location") if not getattr(cloud, name)]
    if missing:
        raise InputError(
            f"--runner DataflowRunner needs {' and '.join(missing)}, "
            "as in --project my-project --region europe-west1 --temp_location gs://my-bucket/temp"
        )
    for name in ("temp_location", "staging_location"):
        location = getattr(cloud, name)
        if location and not _BUCKET_FOLDER.fullmatch(location):
            raise InputError(f"--{name} {location}: must be a folder in a bucket, such as gs://my-bucket/temp")
    errors = PipelineOptionsValidator(options, None).validate_cloud_options(cloud)
    if errors:
        raise InputError(errors[0])
    if cloud.template_location or options.view_as(views.DebugOptions).dataflow_job_file:
        raise InputError("a command is several jobs, and cannot be one template or job file; --dry_run checks them")
    try:
        import apache_beam.runners.dataflow.internal.apiclient  # noqa: F401
    except ImportError as error:
        raise InputError("--runner DataflowRunner needs the extra gcp: in a checkout, pip install '.[gcp]'") from error


def check_options(options: PipelineOptions) -> None:
    """Refuse an unknown runner, or one that lacks options that it needs."""
    name = options.view_as(views.StandardOptions).runner
    if runner_name(options) == "dataflow":
        _check_dataflow(options)
    try:
        create_runner(name)
    except (ValueError, ImportError) as error:
        raise InputError(f"--runner {name}: {str(error).splitlines()[0]}") from error
    if runner_name(options) == "portable" and not options.view_as(views.PortableOptions).job_endpoint:
        raise InputError(f"--runner {name} needs the address of a job server, as in --job_endpoint localhost:8099")


def check_paths(options: PipelineOptions, paths: Sequence[str]) -> None:
    """Refuse local paths if the runner is Dataflow."""
    if runner_name(options) != "dataflow":
        return
    for path in paths:
        if files.is_local(path):
            raise InputError(f"{path} is on this machine, and Dataflow's workers cannot reach it; use a gs:// path")


def complete_options(options: PipelineOptions, title: str, workers: int | None, scratch: str) -> None:
    """Set a job's unique name and its workers' options. Workers in containers get a wheel, written to `scratch`."""
    cloud = options.view_as(views.GoogleCloudOptions)
    portable = options.view_as(views.PortableOptions)
    words = re.sub("[^a-z0-9]+", "-", title.lower())
    cloud.job_name = f"{(cloud.job_name or 'sensegrow')[:30]}-{words[:24]}-{uuid.uuid4().hex[:6]}"
    options.view_as(views.DebugOptions).add_experiment("disable_logging_submission_environment")  # a slow pip freeze
    if has_loopback_workers(options):  # as threads they would share one core
        options.view_as(views.DebugOptions).add_experiment("use_loopback_process_worker")
        if "sdk_worker_parallelism" not in options.get_all_options(drop_default=True):
            portable.sdk_worker_parallelism = workers or cores()
        return
    setup = options.view_as(views.SetupOptions)
    image = options.view_as(views.WorkerOptions).sdk_container_image
    if portable.environment_type in (None, "DOCKER"):
        has_custom_image = bool(image or portable.environment_config)
        wheel = build_wheel(scratch, with_requirements=not has_custom_image)
        setup.extra_packages = [*(setup.extra_packages or []), wheel]


def _pinned(requirements: list[str]) -> list[str]:
    """Pin requirements to this process's versions, so that the workers compute the same. Their image brings Beam."""
    pins = []
    for requirement in requirements:
        name = re.split(r"[^\w.-]", requirement)[0]
        extra = re.search(r'extra == "(.*?)"', requirement)
        if name != "apache-beam" and (extra is None or extra[1] in _WORKER_EXTRAS):
            pins += [f"{name}=={package.version}" for package in list(metadata.distributions(name=name))[:1]]
    return pins


def _source_files() -> dict[str, bytes]:
    """Return the content of each of our Python files, by its path in a wheel."""
    sources = {}
    for package in _PACKAGES:
        folder = Path(str(resources.files(package)))
        for path in sorted(folder.rglob("*.py")):
            sources[f"{package.replace('.', '/')}/{path.relative_to(folder).as_posix()}"] = path.read_bytes()
    return sources


def build_wheel(folder: str, with_requirements: bool) -> str:
    """Write the running code to `folder` as a wheel, and return its path. It needs no build tool and no network."""
    version = metadata.version("sensegrow")
    content = _source_files()
    pins = _pinned(metadata.requires("sensegrow") or []) if with_requirements else []
    dist_info = f"sensegrow-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", "Name: sensegrow", f"Version: {version}"]
    lines += [f"Requires-Dist: {pin}" for pin in pins]
    content[f"{dist_info}/METADATA"] = "\n".join([*lines, ""]).encode()
    content[f"{dist_info}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: sensegrow\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = []
    for name, data in content.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record.append(f"{name},sha256={digest},{len(data)}")
    content[f"{dist_info}/RECORD"] = "\n".join([*record, f"{dist_info}/RECORD,,", ""]).encode()
    path = f"{folder}/sensegrow-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in content.items():
            wheel.writestr(name, data)
    return path


def job_name(options: PipelineOptions) -> str:
    return str(options.view_as(views.GoogleCloudOptions).job_name)


def _flink_address(options: PipelineOptions) -> str | None:
    master = options.view_as(views.FlinkRunnerOptions).flink_master.strip().rstrip("/")
    if master.startswith("["):  # "[auto]", and the other names of an embedded Flink
        return None
    return master if "://" in master else f"http://{master}"


def _request_json(address: str, method: str = "GET") -> Any:
    with urllib.request.urlopen(urllib.request.Request(address, method=method), timeout=_REQUEST_SECONDS) as answer:
        return json.load(answer)


def try_to_cancel(options: PipelineOptions, result: Any) -> bool:
    """Ask the cluster to cancel a job. Return False if Flink does not have the job yet, so it must be asked again.

    Beam's job server only stops waiting for a job on a Flink cluster, so Flink itself is asked if its address is known.
    """
    flink = _flink_address(options)
    if flink is None:
        result.cancel()
        return True
    ours = [job for job in _request_json(f"{flink}/jobs/overview")["jobs"] if job["name"] == job_name(options)]
    for job in ours:
        if job["state"] not in _FLINK_END_STATES:
            _request_json(f"{flink}/jobs/{job['jid']}?mode=cancel", "PATCH")
    return bool(ours)


def may_outlive_cancel(options: PipelineOptions) -> bool:
    """Tell whether a cancelled job may run on: its workers are remote, and only the job server knows its Flink."""
    is_portable = runner_name(options) == "portable"
    return is_portable and _flink_address(options) is None and not has_loopback_workers(options)
