"""Each name of Beam's or gRPC's that `patches.py` leans on is still there, and still used as it expects."""

import importlib
import inspect
import operator

import pytest

from sensegrow.transforms.runners import patches

USES = [
    ("apache_beam.utils.interactive_utils", "alter_label_if_ipython", "is_in_ipython()"),
    ("apache_beam.runners.worker.worker_pool_main", "BeamFnExternalWorkerPoolServicer", patches.POOL_COMMAND),
    ("apache_beam.pipeline", "Pipeline.__exit__", "self.result = self.run()"),
    ("grpc._server", "_Server.add_insecure_port", "address"),
    ("apache_beam.options.pipeline_options", "StandardOptions._add_argparse_args", "--runner"),
    ("apache_beam.options.pipeline_options", "PipelineOptions.view_as", "view._all_options = self._all_options"),
    ("apache_beam.runners.portability.local_job_service", "SubprocessSdkWorker.run", "subprocess.Popen("),
    ("apache_beam.transforms.core", "get_function_arguments", "get_function_args_defaults("),
    ("apache_beam.transforms.userstate", "is_stateful_dofn", "get_dofn_specs(dofn)"),
    (
        "apache_beam.runners.portability.fn_api_runner.worker_handlers",
        "SubprocessSdkWorkerHandler.start_worker",
        patches.WORKER_THREAD,
    ),
]


@pytest.mark.parametrize(("module", "name", "use"), USES)
def test_a_patched_name_has_not_moved(module, name, use):
    moved = f"this release has moved or changed {module}.{name}; mend patches.py"
    try:
        source = inspect.getsource(operator.attrgetter(name)(importlib.import_module(module)))
    except (ImportError, AttributeError):
        pytest.fail(moved)
    assert use in source, moved


def test_beams_flags_are_found():
    flags = patches.beam_flags()
    assert (flags["--runner"], flags["--streaming"]) == (True, False)
