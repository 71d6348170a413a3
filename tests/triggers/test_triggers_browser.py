"""A form and the console's page, in Chromium."""

from decimal import Decimal

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from stalwart_agents import Call, ToolSaid
from stalwart_server import create_app
from support.server_browser import chromium, press, sign_in
from support.server_clients import on_loopback
from support.servers import until
from support.triggers_office import opened

pytestmark = pytest.mark.integration
FIELDS = {
    "name": {"label": "Your <b>name</b>"},
    "amount": "number",
    "day": {"type": "date", "required": False},
    "kind": {"type": "choice", "choices": ["Travel", "Food"]},
    "why": "long_text",
    "urgent": "yes_no",
}


def test_a_form_is_filled_in_and_its_failure_is_run_again_from_the_console(
    shop, clerk, monkeypatch
):
    def model(messages):
        return clerk(messages) and (
            "Filed." if shop.get.calls[1:] else Call("get_order", {"order_id": "1"})
        )

    monkeypatch.setenv("OPERATOR_TOKEN", token := "an-operators-token-for-the-tests")
    shop.get.will(ToolSaid("It is \u202edown."))
    entry = {"kind": "form", "title": "Expense claim", "fields": FIELDS, "instructions": "File it."}
    triggers = opened(shop, entry, model, clock=None, on_tool_error="stop")
    app, faults = create_app(triggers.agent, operator_token="OPERATOR_TOKEN"), []
    with on_loopback(app) as url, chromium() as browser:
        page = browser.new_page()
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.goto(f"{url}/forms/tested")
        assert Axe().run(page).violations_count == 0
        for label, value in (("Your <b>name</b>", "Zoë"), ("Amount", "19.90"), ("Why", "a\nb")):
            page.get_by_label(label).fill(value)
        page.get_by_label("Kind").select_option("Food")
        page.get_by_label("Urgent").check()
        press(page, "Send")
        expect(page.get_by_role("status")).to_contain_text("Thank you")
        page.reload()
        until(triggers.failures)
        sign_in(page, url, "ops", token)
        page.get_by_role("link", name="Triggers").click()
        expect(page.get_by_text(r"the run ended as failed: It is \u{202e}down.")).to_be_visible()
        shop.get.will("found")
        press(page, "Run again")
        press(page, "Confirm")
        expect(page.get_by_text("Nothing has failed.")).to_be_visible()
        until(lambda: shop.get.calls[1:])
    values = {"name": "Zoë", "amount": Decimal("19.90"), "day": None, "kind": "Food", "why": "a\nb"}
    assert (clerk.payloads, faults) == ([{**values, "urgent": True}] * 2, [])
