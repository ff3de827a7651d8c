import json
import os
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from planted import make_world

import aspecta
from aspecta.base.sizes import resized
from aspecta.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real graphs and vectors; tests that need it skip without it."""
    folder = os.environ.get("ASPECTA_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("ASPECTA_TEST_DATA is not set")
    return Path(folder)


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def dask_client():
    """Two single-threaded workers, on loopback only."""
    distributed = pytest.importorskip("distributed")
    settings = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def context():
    """A browser's context, patient enough for a busy machine."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        context.set_default_timeout(60_000)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        yield context
        browser.close()


@pytest.fixture
def opened(context):
    """Open a saved folder's report. An error in its script fails the test."""
    errors = []
    with context.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error))

        def open_report(folder):
            page.goto((folder / "report.html").as_uri())
            return page

        yield open_report
    assert not errors


@pytest.fixture(scope="session")
def world():
    return make_world()


@pytest.fixture(scope="session")
def space(world):
    return aspecta.fit(world.graph(), world.vectors, "person")


@pytest.fixture(scope="session")
def saved(space, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "people"
    space.save(folder)
    return folder


@pytest.fixture
def resize():
    """Lower some sizes for the rest of the test."""
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(resized(**changes))
