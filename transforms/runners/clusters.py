"""What Flink and Dataflow need: checked before any work starts, and filled in for each pipeline."""

import re
import uuid
from collections.abc import Sequence

from apache_beam.options import pipeline_options as views
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners.runner import create_runner

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.storage import files

from .shipping import build_wheel

_BUCKET_FOLDER = re.compile(r"gs://[a-z0-9][-_a-z0-9.]+[a-z0-9]/.+")
_EMBEDDED_FLINK = ("[auto]", "[local]")


def runner_name(options: PipelineOptions) -> str:
    """The runner's short name, such as `dataflow`."""
    return (options.view_as(views.StandardOptions).runner or "direct").rpartition(".")[2].lower().removesuffix("runner")


def has_own_workers(options: PipelineOptions) -> bool:
    """Whether the driver starts the workers of a portable runner, on this machine."""
    kind = options.view_as(views.PortableOptions).environment_type
    if kind:
        return bool(kind == "LOOPBACK")
    embedded = (
        runner_name(options) == "flink" and options.view_as(views.FlinkRunnerOptions).flink_master in _EMBEDDED_FLINK
    )
    return embedded or runner_name(options) == "prism"


def _check_dataflow(options: PipelineOptions) -> None:
    """Beam would fill in what is missing by asking Google, and only once the first job is built."""
    cloud = options.view_as(views.GoogleCloudOptions)
    missing = [f"--{name}" for name in ("project", "region", "temp_location") if not getattr(cloud, name)]
    if missing:
        raise InputError(
            f"--runner DataflowRunner needs {' and '.join(missing)}, "
            "as in --project my-project --region europe-west1 --temp_location gs://my-bucket/temp"
        )
    for name in ("temp_location", "staging_location"):
        place = getattr(cloud, name)
        if place and not _BUCKET_FOLDER.fullmatch(place):
            raise InputError(f"--{name} {place}: must be a folder in a bucket, such as gs://my-bucket/temp")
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
    if runner_name(options) == "dataflow" and (local := [path for path in paths if files.is_local(path)]):
        raise InputError(f"{local[0]} is on this machine, and Dataflow's workers cannot reach it; use a gs:// path")


def complete(options: PipelineOptions, title: str, workers: int | None, scratch: str) -> None:
    """Name the job, and give its workers the code. The wheel is written to `scratch`."""
    cloud = options.view_as(views.GoogleCloudOptions)
    portable = options.view_as(views.PortableOptions)
    words = re.sub("[^a-z0-9]+", "-", title.lower())
    cloud.job_name = f"{(cloud.job_name or 'sensegrow')[:30]}-{words[:24]}-{uuid.uuid4().hex[:6]}"
    options.view_as(views.DebugOptions).add_experiment("disable_logging_submission_environment")  # a slow pip freeze
    if has_own_workers(options):  # as threads they would share one core
        options.view_as(views.DebugOptions).add_experiment("use_loopback_process_worker")
        if "sdk_worker_parallelism" not in options.get_all_options(drop_default=True):
            portable.sdk_worker_parallelism = workers or cores()
        return
    setup = options.view_as(views.SetupOptions)
    image = options.view_as(views.WorkerOptions).sdk_container_image
    if portable.environment_type in (None, "DOCKER"):
        own_image = bool(image or portable.environment_config)
        setup.extra_packages = [*(setup.extra_packages or []), build_wheel(scratch, with_requirements=not own_image)]
