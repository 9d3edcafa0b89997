import gc
import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

# Until the tests are collected. What importing makes lives for ever, and is slow to look through.
gc.disable()
pytest.register_assert_rewrite("tests.support")

from alianhub.factory import register_everything  # noqa: E402
from tests.support.browsing import CHROMIUM_FLAGS  # noqa: E402
from tests.support.commands import succeeds  # noqa: E402
from tests.support.files import transcribing  # noqa: E402
from tests.support.google import settings_for  # noqa: E402
from tests.support.provider import signing_in_at  # noqa: E402
from tests.support.server import Server, fresh_storage  # noqa: E402
from tests.support.sites import make_certificate, running_site  # noqa: E402
from tests.support.stripe import selling_seats  # noqa: E402
from tests.support.team import Team  # noqa: E402
from tests.support.telegram import Bot  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

UNLIMITED = {"RATE_LIMIT_PER_MIN": "0", "MCP_OAUTH_RATE_LIMIT_PER_MIN": "0"}
EVERY_TOOL = {
    "APP_CONNECTIONS": "on",
    "AGENT_PERFORMANCE_READ": "on",
    "EXTERNAL_AGENT_SESSIONS": "on",
}


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Two workers that offer every tool, shared by all tests. Each has its own workspace."""
    folder, given = tmp_path_factory.mktemp("server"), UNLIMITED | EVERY_TOOL
    with (
        running_site() as github,
        running_site() as speech,
        running_site() as google,
        running_site() as provider,
        fresh_storage(folder) as storage,
        Server(
            folder,
            storage
            | given
            | {"GITHUB_API_URL": github.url}
            | transcribing(speech)
            | settings_for(google)
            | signing_in_at(provider),
            2,
        ) as running,
    ):
        running.github, running.speech, running.google = github, speech, google
        running.provider = provider
        yield running


@pytest.fixture
def team(server):
    yield from _team_on(server)


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def publisher(certificate):
    """The https site where apps publish their metadata documents."""
    with running_site(certificate) as site:
        yield site


@pytest.fixture(scope="session")
def open_server(tmp_path_factory, certificate):
    """Like `server`, but apps may register themselves, and it can fetch from `publisher`."""
    folder = tmp_path_factory.mktemp("open-server")
    given = UNLIMITED | {
        "EXTERNAL_AGENT_SESSIONS": "on",
        "MCP_OAUTH_DCR": "on",
        "MCP_OAUTH_PINNED_CLIENTS": str(folder),
        "OUTBOUND_ALLOW_LOOPBACK": "on",
        "OUTBOUND_CA_FILE": str(certificate[0]),
    }
    with fresh_storage(folder) as storage, Server(folder, storage | given, 2) as running:
        yield running


@pytest.fixture
def open_team(open_server):
    yield from _team_on(open_server)


@pytest.fixture(scope="session")
def hosted_server(tmp_path_factory):
    """It sells seats and has a Telegram bot. Their jobs are made to fail, so its log may say so."""
    folder = tmp_path_factory.mktemp("hosted-server")
    with (
        running_site() as stripe,
        running_site() as telegram,
        running_site() as provider,
        fresh_storage(folder) as storage,
    ):
        bot = Bot(telegram)
        given = storage | UNLIMITED | selling_seats(stripe) | bot.settings | signing_in_at(provider)
        with Server(folder, given, 2) as running:
            running.stripe, running.bot, running.provider = stripe, bot, provider
            given["APIURL"] = running.url
            succeeds(running, "telegram", "register")
            yield running


@pytest.fixture
def hosted_team(hosted_server):
    return Team(hosted_server)


def _team_on(server):
    logged = server.log.stat().st_size
    yield Team(server)
    assert "Traceback" not in server.log.read_bytes()[logged:].decode()


@pytest.fixture
def start_server(tmp_path):
    """Starts a server of the test's own, with the given settings, on one new installation."""
    with ExitStack() as stack:
        storage = stack.enter_context(fresh_storage(tmp_path))
        yield lambda workers=1, **given: stack.enter_context(
            Server(tmp_path, storage | given, workers)
        )


@pytest.fixture(scope="session")
def chromium():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("The browser tests need Chromium on PATH, or its path in CHROMIUM.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def tab(chromium):
    """A browser tab. A script error or a breach of the CSP fails the test."""
    context = chromium.new_context(viewport={"width": 1280, "height": 860})
    page, complaints = context.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda m: "Content Security Policy" in m.text and complaints.append(m.text))
    yield page
    context.close()
    assert complaints == []


def pytest_collection_finish():
    register_everything()
    gc.freeze()
    gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("privileged"):
        report.outcome, report.longrepr = "failed", f"In CI, a skip fails: {report.longrepr}"
    return report
