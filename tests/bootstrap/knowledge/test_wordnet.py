"""Finding and compiling WordNet, with a tiny one in its file format. Nothing here is fetched."""

import errno
import io
import json
import os
import runpy
import shutil
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import nltk
import pytest

from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, WORDNET
from sensegrow.bootstrap.knowledge import sources
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model

SYNSETS = {
    "noun": [("bank", "a firm that lends money"), ("bank", "land beside a river"), ("river", "running water")],
    "verb": [("lend", 'give money for a time; "they lend money"')],
    "adj": [("wet", "full of water")],
    "adv": [("soon", "in a short time")],
}


write_wordnet = runpy.run_path(Path(__file__).parents[2] / "formats/make_fixture.py")["write_wordnet"]
tiny_wordnet = partial(write_wordnet, synsets=SYNSETS)


@pytest.fixture
def bare_machine(tmp_path, monkeypatch, model):
    """No cache, no WordNet and no package manager."""
    monkeypatch.setenv("SENSEGROW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.setattr(sources, "SYSTEM_FOLDERS", [str(tmp_path / "system")])
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk_data")])
    monkeypatch.setattr(nltk, "download", lambda *_, **__: pytest.fail("tried to download"))


@pytest.mark.parametrize("place", ["system", "nltk_data/corpora/wordnet"])
def test_an_installed_wordnet_is_found_and_then_cached(bare_machine, tmp_path, place):
    tiny_wordnet(tmp_path / place)
    first = dictionary_model(offline=True)
    assert first.load(INVENTORY).sense.to_pylist() == ["bank%1:00:01::", "bank%1:00:02::"]
    shutil.rmtree(tmp_path / place)
    assert dictionary_model(offline=True) == first


def test_offline_names_the_fix_and_takes_no_other_version(bare_machine, tmp_path):
    tiny_wordnet(tmp_path / "system", "3.1")
    with pytest.raises(InputError, match=r"apt-get install wordnet-base .* --wordnet"):
        dictionary_model(offline=True)


def test_debian_packages_are_unpacked_even_with_no_package_lists(bare_machine, tmp_path, write):
    source, copy = tiny_wordnet(tmp_path / "package/usr/share/wordnet").parents[2], shutil.which("cp", path=os.defpath)
    scripts = {
        "apt-get": 'case "$*" in *Lists=*download*) : > wordnet-base.deb;; *update) ;; *) exit 100;; esac',
        "dpkg-deb": f'{copy} -R "{source}" "$3"',
    }
    for name, script in scripts.items():
        write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    assert len(dictionary_model().load(WORDNET).key) == 6


def test_elsewhere_nltk_fetches_it(bare_machine, tmp_path, monkeypatch):
    def download(name, download_dir, **_):
        shutil.make_archive(
            str(Path(download_dir, "corpora", name)), "zip", tiny_wordnet(tmp_path / "zip/wordnet").parent
        )

    monkeypatch.setattr(nltk, "download", download)
    assert len(dictionary_model().load(WORDNET).key) == 6


def test_a_failed_fetch_names_the_cause_and_the_fix(bare_machine, write):
    for name in ("apt-get", "dpkg-deb"):
        write(f"bin/{name}", "#!/bin/sh\necho 'E: no network' >&2; exit 100\n").chmod(0o755)
    with pytest.raises(SensegrowError, match=r"no network.*--wordnet"):
        dictionary_model()


def test_behind_a_proxy_the_advice_is_not_the_download_that_failed(bare_machine, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(nltk, "download", nltk.downloader.Downloader("https://nltk.invalid/index.xml").download)
    monkeypatch.setattr(socket, "getaddrinfo", Mock(side_effect=socket.gaierror))
    monkeypatch.setenv("https_proxy", "http://proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NLTK_ALLOW_PROXIED_URLOPEN", raising=False)
    result = cli("senses", "bank")
    error = result.err.splitlines()[-1]
    assert "NLTK_ALLOW_PROXIED_URLOPEN=1" in error
    assert "nltk.downloader" not in error
    assert "wordnet.zip with a browser or curl, and give that file with --wordnet" in error
    fetched = shutil.make_archive(str(tmp_path / "wordnet"), "zip", tiny_wordnet(tmp_path / "zip/wordnet").parent)
    assert "land beside a river" in cli("senses", "bank", "--wordnet", fetched).out


def test_another_release_is_used_and_recorded(bare_machine, cli, tmp_path, write):
    release, corpus = tiny_wordnet(tmp_path / "dict", "3.1"), write("a.txt", "The bank of the river is wet with water.")
    assert cli("--wordnet", release, "grow", corpus, "--out", tmp_path / "run").status == 0
    assert json.loads((tmp_path / "run/manifest.json").read_text())["wordnet_version"] == "3.1"
    assert "no WordNet here" in cli("senses", "bank", "--wordnet", corpus).refusal()


def share(folder, how):
    """As conda, a umask of 002 and Nix leave it."""
    (elsewhere := folder.with_name("elsewhere")).mkdir()
    for file in list(folder.iterdir()):
        if how == "hard links":
            os.link(file, elsewhere / file.name)
        elif how == "symbolic links":
            file.symlink_to(file.rename(elsewhere / file.name))
        else:
            file.chmod(0o664)
    folder.chmod(0o775 if how == "group-writable" else 0o755)
    return folder


SHARED = pytest.mark.parametrize("how", ["hard links", "group-writable", "symbolic links"])


@SHARED
def test_a_shared_wordnet_is_read(bare_machine, cli, tmp_path, how):
    result = cli("senses", "bank", "--wordnet", share(tiny_wordnet(tmp_path / "from.zip.d/dict"), how))
    assert "land beside a river" in result.out, result.err


@SHARED
def test_lesk_reads_a_shared_wordnet_in_nltks_folder(tmp_path, how):
    folder = tiny_wordnet(tmp_path / "nltk_data/corpora/wordnet")
    (folder / "lexnames").write_text("00 adj.all 3\n01 adj.pert 3\n02 adv.all 4\n03 noun.Tops 1\n")
    share(folder, how)
    code = "import os, sensegrow; os.umask(0o002); print(sensegrow.lesk('a river', 'river').definition())"
    variables = {"NLTK_DATA": str(tmp_path / "nltk_data"), "SENSEGROW_CACHE": str(tmp_path / "cache")}
    result = subprocess.run([sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True)
    assert result.stdout == "running water\n", result.stderr


def test_an_error_of_the_disk_is_not_damage(bare_machine, cli, tmp_path, monkeypatch):
    failing, real_open = tiny_wordnet(tmp_path / "system") / "index.verb", io.open

    def open_or_fail(file, *rest, **more):
        if str(file) == str(failing):
            raise OSError(errno.EIO, "Input/output error")
        return real_open(file, *rest, **more)

    with monkeypatch.context() as patch:
        patch.setattr(io, "open", open_or_fail)
        result = cli("senses", "bank")
    assert result.status == 1
    assert "could not read WordNet ([Errno 5] Input/output error)" in result.err
    assert "damaged" not in result.err
    assert "land beside a river" in cli("senses", "bank").out


@pytest.mark.parametrize(("name", "content"), [("index.noun", "bank n two"), ("noun.exc", "\n"), ("data.noun", "")])
def test_files_that_do_not_parse_are_damaged(bare_machine, cli, tmp_path, name, content):
    (tiny_wordnet(tmp_path / "dict") / name).write_text(content)
    assert "damaged" in cli("senses", "bank", "--wordnet", tmp_path / "dict").refusal()


def test_a_place_that_may_not_be_searched_is_passed_over(bare_machine, cli, tmp_path, monkeypatch):
    """As when HOME is another user's."""
    tiny_wordnet(tmp_path / "system")
    real_stat = os.stat

    def stat_or_fail(path, **more):
        if str(path).startswith(str(tmp_path / "nltk_data")):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real_stat(path, **more)

    monkeypatch.setattr(os, "stat", stat_or_fail)
    assert "land beside a river" in cli("senses", "bank").out
