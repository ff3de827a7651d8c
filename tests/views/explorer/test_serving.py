"""Starting and stopping: from the command line, a script and a notebook."""

import asyncio
import json
import shutil
import signal
import socket
import subprocess
import sys
import threading

import pytest

import aspecta
from aspecta.views.explorer import serving

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")


@pytest.fixture
def launch():
    started = []

    def start(*arguments):
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background inherits "ignore Ctrl-C".
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as other:
        yield other.getsockname()[1]


@posix_only
def test_the_command_prints_one_document_and_ends_cleanly_on_ctrl_c(launch, saved_folder, fetch):
    options = ["--json", "--port", 0, "--seed", 1, "--space", "PLACE"]
    process = launch("-m", "aspecta", "explore", saved_folder, *options)
    address = json.loads(process.stdout.readline())
    assert address["url"] == f"http://127.0.0.1:{address['port']}/#space=place"
    assert fetch(address["port"], "/").status == 200
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 0


@posix_only
def test_a_script_serves_until_ctrl_c_and_then_goes_on(launch, saved_folder, fetch):
    script = "import aspecta, sys; print(aspecta.explore(sys.argv[1], port=0, browser=False))"
    process = launch("-c", script, saved_folder)
    port = int(process.stderr.readline().strip("/\n").rpartition(":")[2])
    assert fetch(port, "/api/spaces").status == 200
    process.send_signal(signal.SIGINT)
    assert "closed" in process.communicate(timeout=60)[0]
    assert process.returncode == 0


def test_a_notebook_cell_is_not_blocked_and_gets_a_link(people, fetch, monkeypatch):
    urls, opened = [], threading.Event()
    monkeypatch.setattr("webbrowser.open", lambda url: (urls.append(url), opened.set()))

    async def cell():
        with aspecta.explore(people, port=0) as explorer:
            assert fetch(explorer.port, "/api/spaces").json["spaces"][0]["id"] == "person"
            assert f'href="{explorer.url}"' in explorer._repr_html_()
            return explorer

    explorer = asyncio.run(cell())
    assert opened.wait(60)
    assert urls == [explorer.url]
    socket.create_server(("127.0.0.1", explorer.port)).close()  # the port is free again


def test_it_listens_on_loopback_only(people, monkeypatch):
    bound, create = [], socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda at: bound.append(at) or create(at))
    aspecta.explore(people, port=0, browser=False, block=False).close()
    assert bound == [("127.0.0.1", 0)]


def test_a_port_in_use_is_refused_if_asked_for(cli, saved_folder, taken_port):
    run = cli("explore", saved_folder, "--port", taken_port, "--json")
    assert (run.status, run.out) == (2, "")
    assert f"Port {taken_port} is in use" in run.err


def test_the_usual_port_gives_way_to_a_free_one(people, taken_port, fetch, monkeypatch):
    monkeypatch.setattr(serving, "USUAL_PORT", taken_port)
    with aspecta.explore(people, browser=False, block=False) as explorer:
        assert explorer.port != taken_port
        assert fetch(explorer.port, "/").status == 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--port", 70000], "no port 70000"),
        (["--space", "plaice"], "Did you mean place"),
        (["--graph", "g.tsv"], "no effect without --model"),
    ],
)
def test_bad_options_name_the_remedy(cli, saved_folder, options, message):
    run = cli("explore", saved_folder, "--no-browser", *options)
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize("file", ["spaces.json", "triples.parquet", "spaces/1/left_out.npy"])
def test_a_damaged_space_is_refused_before_serving(cli, saved_folder, tmp_path, file):
    copy = shutil.copytree(saved_folder, tmp_path / "copy")
    (copy / file).write_bytes((copy / file).read_bytes()[:200])
    run = cli("explore", copy, "--no-browser", "--port", 0)
    assert run.status == 2
    assert "damaged" in run.err
    assert "Fit it again" in run.err


@pytest.mark.parametrize("module", ["starlette", "uvicorn"])
def test_the_missing_extra_gives_the_install_command(cli, saved_folder, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    run = cli("explore", saved_folder, "--no-browser")
    assert run.status == 2
    assert '-m pip install "starlette' in run.err
