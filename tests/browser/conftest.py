import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real `posefold serve`, with its Celery worker."""
    command = [sys.executable, "-m", "posefold", "serve", "--port", "0", "--data", tmp_path_factory.mktemp("data")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        link = next(found for line in process.stdout if (found := re.search(r"(http\S+)/join/\S+", line)))
        yield SimpleNamespace(process=process, url=link[1], link=link[0])
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def context(server):
    """A browser that is logged in."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        context = browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 720})
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.goto(server.link)
        page.fill("[name=username]", "tester")
        page.fill("[name=password1]", "a long phrase")
        page.fill("[name=password2]", "a long phrase")
        page.get_by_role("button", name="Create account").click()
        page.wait_for_url("/")
        yield context
        browser.close()


@pytest.fixture
def page(context):
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda m: errors.append(m.text) if m.type == "error" and "400" not in m.text else None)
    yield page
    page.close()
    assert errors == []
