"""What a cluster's workers are given."""

import re
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from sensegrow.transforms.runners.clusters import build_wheel

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("package", ["onnxruntime", "rjieba", "simplemma", "stopwordsiso"])
def test_workers_get_the_drivers_packages_for_encoders_and_languages(tmp_path, package):
    with zipfile.ZipFile(build_wheel(str(tmp_path), with_requirements=True)) as wheel:
        about = wheel.read(f"sensegrow-{metadata.version('sensegrow')}.dist-info/METADATA").decode()
    assert f"Requires-Dist: {package}=={metadata.version(package)}\n" in about


def test_the_image_has_the_same_extras():
    extras = re.search(r"/opt/sensegrow\[(.*)\]", (ROOT / "Dockerfile").read_text())[1]
    assert set(extras.split(",")) == {"languages"}


def test_the_pools_get_every_setting_of_the_store():
    passed_on = set(re.findall(r"^  (AWS_\w+):$", (ROOT / "compose.yaml").read_text(), re.MULTILINE))
    read_by_us = set(re.findall(r"AWS_\w+", (ROOT / "bootstrap/storage/buckets.py").read_text()))
    assert passed_on >= read_by_us | {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
