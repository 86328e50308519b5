"""Beam on this machine, offline.

The name `DirectRunner` first tries to download Prism, so this uses the runner that it falls back on.
"""

from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.portability.api import beam_provision_api_pb2
from apache_beam.runners.portability.fn_api_runner import fn_runner
from apache_beam.runners.portability.portable_runner import JobServiceHandle
from apache_beam.transforms.environments import SubprocessSDKEnvironment


def local_runner(options: PipelineOptions, workers: int) -> fn_runner.FnApiRunner:
    """Beam's local runner. One worker runs in this process; more run in their own, and need `guarded`."""
    direct = options.view_as(DirectOptions)
    direct.direct_num_workers = workers
    direct.direct_running_mode = None
    encoded = JobServiceHandle.encode_pipeline_options(options.get_all_options(drop_default=True))
    provision = fn_runner.ExtendedProvisionInfo(beam_provision_api_pb2.ProvisionInfo(pipeline_options=encoded))
    environment = SubprocessSDKEnvironment.from_command_string("sensegrow.transforms.worker") if workers > 1 else None
    return fn_runner.FnApiRunner(environment, provision_info=provision)
