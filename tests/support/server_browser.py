"""Chromium, and the few things that a person does on the two pages."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

from .servers import needs

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextlib.contextmanager
def chromium():
    program = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield browser
        browser.close()


def say(page, text):
    """Sends a message, and gives the entry that answers it."""
    before = page.locator(".entry.user").count()
    page.locator(".composer textarea").fill(text)
    page.locator(".composer .send").click()
    expect(page.locator(".entry.user")).to_have_count(before + 1)
    return settled(page)


def settled(page):
    expect(page.locator(".composer .stop")).to_be_hidden()
    return page.locator(".entry.assistant").last


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def sign_in(page, url, name, token):
    page.goto(f"{url}/console")
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Operator token").fill(token)
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
