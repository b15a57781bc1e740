"""A training file by URL, from a server on loopback."""

import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from helpers import edit

from pipeline.data import locate

CONTENT = b"30,40,0\n90,80,1\n50,60,0\n70,60,1\n"
TARGET = Path("data/raw/admissions/ex2data1.txt")


@pytest.fixture
def url(tmp_path, monkeypatch):
    (tmp_path / "file.txt").write_bytes(CONTENT)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/file.txt"
        server.shutdown()


def run(cli, url, *more, content=CONTENT):
    settings = [
        f"data.url={url}",
        f"data.sha256={hashlib.sha256(content).hexdigest()}",
        "report=false",
        "validation.folds=0",
        *more,
    ]
    return cli(
        "run", "configs/admissions.yaml", *(part for setting in settings for part in ("--set", setting))
    )


def test_the_first_run_downloads_and_the_second_does_not(cli, url):
    assert run(cli, url).status == 0 and TARGET.read_bytes() == CONTENT
    assert run(cli, "http://127.0.0.1:9/gone").status == 0


def test_a_wrong_file_or_an_error_page_is_not_kept(cli, url):
    assert "does not match data.sha256" in run(cli, url, content=b"other").err
    assert "answered 404" in run(cli, url + "x").err
    assert list(TARGET.parent.iterdir()) == []


@pytest.mark.parametrize("listening", [False, True])
def test_with_no_network_it_says_what_to_do(cli, url, listening, monkeypatch):
    monkeypatch.setattr(locate, "TIMEOUT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/file.txt"
        result = run(cli, address)
    assert result.status == 1
    assert all(
        part in result.err
        for part in (f"could not download {address}", f"save it as {TARGET}", "admissions-simulated.yaml")
    )


@pytest.mark.parametrize("path", ["numpy.py", "data/x.py", "data/../x.csv", "configs/x.csv"])
def test_a_config_downloads_only_data_files_under_data(cli, url, path):
    edit("configs/admissions.yaml", str(TARGET), path)
    result = run(cli, url)
    assert result.status == 2 and "will not download" in result.err and not Path(path).exists()


@pytest.mark.parametrize("mount", ["titanic", "competitions/titanic"])
def test_a_notebooks_mounted_files_are_found(cli, mount, tmp_path, monkeypatch):
    monkeypatch.setattr(locate, "NOTEBOOK_INPUT", tmp_path / "input")
    (tmp_path / "input" / mount).parent.mkdir(parents=True)
    Path("data/raw/titanic").rename(tmp_path / "input" / mount)
    assert cli("run", "configs/titanic-best.yaml", "--json").json["rows"] == 891
