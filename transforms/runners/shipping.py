"""The running code as a wheel, for workers on other machines."""

import base64
import hashlib
import re
import zipfile
from importlib import metadata, resources
from pathlib import Path

_PACKAGES = ("sensegrow", "sensegrow.bootstrap", "sensegrow.rules", "sensegrow.transforms")  # a checkout has them apart
_WORKER_EXTRAS = ("encoder", "languages")  # those of their packages that the driver has


def _pinned(requirements: list[str]) -> list[str]:
    """Pin requirements to this process's versions, so that the workers compute the same. Their image brings Beam."""
    pins = []
    for requirement in requirements:
        name = re.split(r"[^\w.-]", requirement)[0]
        extra = re.search(r'extra == "(.*?)"', requirement)
        if name != "apache-beam" and (extra is None or extra[1] in _WORKER_EXTRAS):
            pins += [f"{name}=={each.version}" for each in list(metadata.distributions(name=name))[:1]]
    return pins


def _sources() -> dict[str, bytes]:
    """The content of each Python file, by its path in a wheel."""
    sources = {}
    for package in _PACKAGES:
        folder = Path(str(resources.files(package)))
        for path in sorted(folder.rglob("*.py")):
            sources[f"{package.replace('.', '/')}/{path.relative_to(folder).as_posix()}"] = path.read_bytes()
    return sources


def build_wheel(folder: str, with_requirements: bool) -> str:
    """Write the wheel to `folder`, and give its path. That needs no checkout, no build tool and no network."""
    version = metadata.version("sensegrow")
    content = _sources()
    pins = _pinned(metadata.requires("sensegrow") or []) if with_requirements else []
    about = f"sensegrow-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", "Name: sensegrow", f"Version: {version}", *(f"Requires-Dist: {p}" for p in pins)]
    content[f"{about}/METADATA"] = "\n".join([*lines, ""]).encode()
    content[f"{about}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: sensegrow\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b'=').decode()},{len(data)}"
        for name, data in content.items()
    ]
    content[f"{about}/RECORD"] = "\n".join([*record, f"{about}/RECORD,,", ""]).encode()
    path = f"{folder}/sensegrow-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in content.items():
            wheel.writestr(name, data)
    return path
