"""Machines unlike ours: a read-only install, a container's CPU quota, and Windows."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import sensegrow

INSTALL = Path(sensegrow.__file__).parents[1]


@pytest.fixture
def contained():
    """Run the command line with mounts of its own, which some lines of shell set up."""
    if subprocess.run("unshare --map-root-user --mount true", shell=True, capture_output=True).returncode:
        pytest.skip("no user namespaces here")

    def run(mounts, *arguments, **variables):
        shell = ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{mounts}\nexec "$@"', "sh"]
        command = [*shell, sys.executable, INSTALL / "run_pipeline.py", *map(str, arguments)]
        kept = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        result = subprocess.run(command, env=kept | variables, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result

    return run


def read_only(*folders):
    return "\n".join("mount --bind -o ro {0} {0}".format(shlex.quote(str(folder))) for folder in folders)


@pytest.mark.parametrize("cache", ["writable", "home/read-only"])
def test_a_read_only_install_works_and_keeps_its_loops_in_the_cache_if_it_can(contained, demo_run, tmp_path, cache):
    (home := tmp_path / "home").mkdir()
    result = contained(
        read_only(INSTALL, home),
        *("tag", "--run", demo_run, "--json", "--text", "The crane lifted steel beams."),
        HOME=str(home),
        XDG_CACHE_HOME=str(home),
        SENSEGROW_CACHE=str(tmp_path / cache),
    )
    assert (json.loads(result.stdout)["sense"], result.stderr) == ("crane_machine", "")
    assert any((tmp_path / cache).rglob("*.nbi")) == (cache == "writable")


@pytest.mark.parametrize("module", ["sensegrow", "sensegrow.cli", "sensegrow.transforms"])
def test_windows_is_told_to_use_wsl(module):
    code = f"import sys; sys.platform = 'win32'; sys.modules['fcntl'] = None; import {module}"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.endswith("ImportError: sensegrow does not run on Windows itself; install it under WSL\n")


def test_a_cpu_quota_limits_the_workers():
    if subprocess.run("unshare --map-root-user --mount true", shell=True, capture_output=True).returncode:
        pytest.skip("no user namespaces here")
    quota = 'mount -t tmpfs none /sys/fs/cgroup; echo 100000 100000 > /sys/fs/cgroup/cpu.max; exec "$@"'
    code = "from sensegrow.transforms.runners.runner import Runner; print(Runner().workers_for(10**9))"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", quota, "sh", sys.executable, "-c", code]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "1\n"
