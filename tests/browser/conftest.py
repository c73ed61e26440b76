import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from servers import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real `posefold serve`, with its Celery worker."""
    server = Server(tmp_path_factory.mktemp("data") / "any name? %41")
    server.start()
    server.link = next(line.strip() for line in server.processes[0].stdout if "/join/" in line)
    yield server
    server.kill()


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
        expect.set_options(timeout=90_000)
        page = context.new_page()
        page.goto(server.link)
        page.fill("[name=username]", "tester")
        page.fill("[name=password1]", "a long phrase")
        page.fill("[name=password2]", "a long phrase")
        page.get_by_role("button", name="Create account").click()
        page.wait_for_url("/")
        server.log_in("My team")
        yield context
        browser.close()


@pytest.fixture
def page(context):
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda m: errors.append(m.text) if m.type == "error" and "to load" not in m.text else None)
    yield page
    page.close()
    assert errors == []
