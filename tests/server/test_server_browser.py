"""Both pages in Chromium."""

import contextlib
import re
import signal
import sqlite3
import threading
from decimal import Decimal
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import stalwart_server
from stalwart_agents import Call, Trail
from stalwart_agents.plugin import Answer, Composed, hookimpl
from stalwart_agents.testing import ScriptedModel, StubTool
from stalwart_server import Button, Page, Table, create_app
from support.server_browser import chromium, press, say, settled, sign_in
from support.server_clients import OPERATOR_TOKEN, on_loopback
from support.server_process import Serving
from support.shop import CHARGE, GET, RECEIPT, allow, steps

pytestmark = pytest.mark.integration

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script><b>bold</b>"
PHONE = {"width": 360, "height": 720}


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def tab(browser):
    """Opens pages, each as another person. A script's error, or a breach of policy, fails."""
    faults = []

    def watch(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    with contextlib.ExitStack() as stack:

        def open_(url=None, **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: faults.append(error.message))
            page.on("console", watch)
            page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r))
            if url:
                page.goto(url)
            return page

        yield open_
    assert faults == []


@pytest.fixture
def site(shop):
    """Serves the stub shop with these keys, and gives its address."""
    with contextlib.ExitStack() as stack:

        def start(**keys):
            app = create_app(shop.desk(clock=None, **keys), operator_token="OPERATOR_TOKEN")
            return stack.enter_context(on_loopback(app))

        yield start


def accessible(page):
    found = Axe().run(page, options={"preload": False})  # which would add a style of its own
    assert found.violations_count == 0, found.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def go(console, name):
    console.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(console.get_by_role("heading", name=name, level=1)).to_be_visible()


def test_the_shop_from_a_read_to_a_rollback(tab, example):
    file = example("shop")
    rule = "{tool: refund_card, when: $order_id == '4413', effect: confirm, by: operator}"
    file.write_text(f"{file.read_text()}rules: [{rule}]\n")
    with Serving(file, "--dev-pair") as serving:
        page = tab(serving.url)
        press(page, "Show an order")
        expect(settled(page)).to_contain_text("order")
        read = say(page, "4411")
        expect(read).to_contain_text("total: 40.00")
        expect(read.get_by_text("40.00", exact=True).first).to_have_attribute(
            "title", "From get_order › total"
        )

        say(page, "show order 4412")
        expect(say(page, "charge 10 to order 4412")).to_contain_text(
            "RefusedThere is no card on file."
        )

        card = say(page, "charge 40.00 to order 4411")
        expect(card.get_by_role("row", name="amount 40 Typed in the chat")).to_be_visible()
        expect(card).to_contain_text("charge_card changes something.")
        expect(card).to_contain_text("Yes, by refund_card.")
        page.get_by_role("textbox").fill("half a thought")
        serving.stop(signal.SIGKILL)
        press(card, "Approve")
        expect(card.get_by_role("alert")).to_have_text("The server cannot be reached.")
        serving.start()
        page.reload()
        expect(page.get_by_role("textbox")).to_have_value("half a thought")
        press(page, "Approve")
        expect(page.locator(".entry").last).to_contain_text("charge_id: ch-4411")

        say(page, "show order 4413")
        card = say(page, "refund 18.90 for order 4413")
        expect(card).to_contain_text("Waiting for an operator")
        expect(card.get_by_role("button")).to_have_text(["Skip", "Cancel all"])
        console = tab(serving.pairing_link)
        expect(console.locator(".card")).to_contain_text("refund 18.90 for order 4413")
        press(console, "Approve")
        expect(console.get_by_text("Nothing needs an operator")).to_be_visible()
        expect(page.get_by_text("Approved by an operator")).to_be_visible()
        expect(page.locator(".entry").last).to_contain_text("refund_id: rf-4413")

        go(console, "Runs")
        console.get_by_role("link", name="charge 40.00 to order 4411").click()
        press(console, "Roll back")
        expect(console.get_by_role("dialog")).to_contain_text("Will be undone by refund_card")
        press(console.get_by_role("dialog"), "Roll back")
        go(console, "Inbox")  # the refund above came later, so this one needs a second look
        expect(console.locator(".card")).to_contain_text("This undoes charge_card")
        press(console, "Approve")
        expect(page.locator(".rollback .undone")).to_contain_text("charge_card")
        console.go_back()
        expect(console.locator(".rollback .undone")).to_contain_text("charge_card")
        expect(say(page, "show order 4411")).to_contain_text("status: refunded")


def test_markup_from_a_user_a_tool_a_model_or_a_plugin_stays_text(tab, site, shop):
    class Pages:
        @hookimpl(optionalhook=True)
        def stalwart_console_pages(self):
            table = Table(
                MARKUP, [MARKUP, "Do"], [[MARKUP, Button("Retry", "retry", MARKUP, MARKUP)]]
            )
            return [Page("added", "Added", lambda *_: [table], lambda _, key, who: f"{who} {key}")]

    def is_text(page, within):
        expect(within).to_contain_text(MARKUP)
        assert page.locator("body img, body script, body b").count() == 0
        assert page.evaluate("window.ran") is None

    shop.get.will({"note": MARKUP})
    url = site(model=ScriptedModel(f"Sure {MARKUP}"), plugins=[Pages()], site={"title": MARKUP})
    page = tab(url)
    is_text(page, say(page, MARKUP))
    is_text(page, say(page, steps(GET)))
    card = say(page, steps(Call("send_receipt", {"order_id": f"{MARKUP}\u202e"})))
    is_text(page, card)
    expect(card).to_contain_text("\\u{202e}")
    sign_in(page, url, "staff-1", OPERATOR_TOKEN)
    is_text(page, page.locator(".card"))
    go(page, "Runs")
    is_text(page, page.get_by_role("table"))
    page.get_by_role("link", name="get_order").click()
    is_text(page, page.locator(".timeline"))
    go(page, "Added")
    press(page, "Retry")
    is_text(page, page.get_by_role("dialog"))
    press(page, "Confirm")
    expect(page.locator(".notice")).to_have_text(f"staff-1 {MARKUP}")


def test_a_card_is_edited_skipped_and_cancelled_and_a_rollback_is_listed(tab, site, shop):
    order = StubTool("order", {"lines": dict, "note": str}, writes=True, undo="none")
    page = tab(site(tools=[*shop.tools, order], rules=allow("send_receipt", "refund_card")))
    card = say(page, steps(CHARGE, RECEIPT, Call("order", {"lines": {}, "note": ""})))
    press(card, "Edit")
    page.get_by_role("textbox", name="amount").fill("plenty")
    press(page, "Approve with changes")
    expect(card.get_by_role("alert")).to_contain_text("not valid")
    page.get_by_role("textbox", name="amount").fill("30.10")
    press(page, "Approve with changes")
    expect(page.get_by_role("heading", name="Run order?")).to_be_visible()
    assert shop.charge.calls == [{"order_id": "4411", "amount": Decimal("30.10")}]
    press(page, "Cancel all")
    expect(page.locator(".rollback .undone")).to_contain_text("charge_card amount: 30.10")
    expect(page.locator(".rollback .left")).to_contain_text("send_receipt cannot be undone.")

    press(say(page, steps(Call("order", {"lines": {"n": 1}, "note": "a\r\nb"}))), "Edit")
    page.get_by_role("textbox", name="lines").fill('{"n": 9007199254740993}')
    press(page, "Approve with changes")
    expect(page.locator(".card")).to_have_count(0)
    assert order.calls == [{"lines": {"n": 9007199254740993}, "note": "a\r\nb"}]
    press(say(page, steps(CHARGE)), "Skip")
    expect(page.locator(".entry").last).to_contain_text("charge_card was not run.")


class Halting:
    """A model that streams one sentence, and waits to be let go before its call."""

    def __init__(self):
        self.go, self.asked = threading.Event(), []

    def answer(self, request):
        self.asked.append(request.messages[-1].text)
        if request.messages[-1].text != "pay it":
            return Answer("Noted.")
        request.on_text("Let me look. One")
        self.go.wait(60)
        return Answer("Let me look.", [CHARGE])


def test_a_turn_streams_outlives_a_reload_and_is_stopped_steered_and_compacted(tab, site, shop):
    def begin():
        model.go.clear()
        page.get_by_role("textbox").fill("pay it")
        page.keyboard.press("Enter")
        expect(page.locator(".live")).to_contain_text("Let me look.")

    page = tab(site(model=(model := Halting()), rules=allow("charge_card")))
    begin()
    page.reload()
    expect(page.locator(".entry.user")).to_have_text(["You: pay it"])
    press(page, "Stop")
    expect(page.locator(".live")).to_contain_text("Stopping")
    model.go.set()
    expect(settled(page)).to_contain_text("Cancelled")
    assert (model.asked, shop.charge.calls) == (["pay it"], [])

    begin()
    page.get_by_role("textbox").fill("and be quick")
    with page.expect_request("**/steer"):
        page.keyboard.press("Enter")
    model.go.set()
    expect(settled(page)).to_contain_text("Noted.")
    expect(page.locator(".entry.user")).to_have_count(3)
    page.get_by_role("textbox").fill("/c")
    page.get_by_role("button", name="/compact").click()
    expect(page.locator(".entry").last).to_contain_text("was summarised")


def test_a_message_that_did_not_arrive_is_kept_and_sent_once(tab, site, shop):
    page = tab(site(rules=allow("charge_card"), settings={"limits": {"turn_bytes": 100}}))
    page.route("**/stream", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_role("textbox").fill(steps(CHARGE))
    page.keyboard.press("Enter")
    press(page, "Try again")
    expect(settled(page)).to_contain_text("id: paid-4411")
    assert len(shop.charge.calls) == 1
    page.get_by_role("textbox").fill("x" * 200)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("too long")
    expect(page.get_by_role("textbox")).to_have_value("x" * 200)


def test_the_inbox_names_a_damaged_thread_beside_the_rest(tab, site, shop, tmp_path):
    storage = f"sqlite:///{tmp_path}/own.db"
    with shop.desk(clock=None, storage=storage) as desk:
        for user in ("ana", "bo"):
            desk.chat(steps(CHARGE), user=user)
    with contextlib.closing(sqlite3.connect(tmp_path / "own.db")) as database, database:
        database.execute("UPDATE stalwart_events SET hash = 'x' WHERE thread = 1")
    page = tab()
    sign_in(page, site(storage=storage), "olga", OPERATOR_TOKEN)
    expect(page.get_by_role("row").filter(has_text="ana")).to_contain_text("journal was altered")
    expect(page.get_by_role("button", name="Approve")).to_have_count(1)


def test_sources_citations_and_thumbs(tab, site):
    class Documents:
        def answer(self, turn):
            cited = Trail("Returns take 30 days.", "passage", file="returns.pdf", place="page 2")
            return Composed("Returns take 30 days.", [cited])

        @hookimpl
        def stalwart_fallbacks(self):
            return {"documents": lambda setup: self}

    page = tab(site(plugins=[Documents()], on_unread="documents", rephrase=False))
    reply = say(page, "how long do returns take?")
    expect(reply.get_by_role("list", name="Documents cited")).to_have_text("returns.pdf › page 2")
    press(reply, "This was wrong")
    expect(reply).to_contain_text("This reply made no call")
    page.goto(site(model=ScriptedModel(GET, "The total is 40.00 for that one.")))
    reply = say(page, "what do I owe?")
    expect(reply.locator(".traced")).to_have_attribute("title", "From get_order › total")
    press(reply, "This was right")
    expect(reply).to_contain_text("Your rating was saved.")
    page.reload()
    expect(page.get_by_role("button", name="This was right", pressed=True)).to_be_visible()


def test_in_portuguese_on_a_dark_phone_by_keyboard_alone(tab, site, shop):
    url = site()
    page = tab(url, viewport=PHONE, locale="pt-BR", color_scheme="dark")
    expect(page.get_by_role("heading", name="Como posso ajudar?")).to_be_visible()
    accessible(page)
    page.keyboard.insert_text(steps(CHARGE))
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Executar charge_card?")
    accessible(page)
    for _ in range(4):
        page.keyboard.press("Shift+Tab")
    expect(page.get_by_role("button", name="Aprovar")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("id: paid-4411")
    expect(page.get_by_role("textbox")).to_be_focused()
    page.get_by_role("button", name="Conversas").press("Enter")
    page.get_by_role("button", name="English").press("Enter")
    expect(page.get_by_placeholder("Write a message")).to_be_visible()
    expect(page.locator(".entry")).to_have_count(4)


@pytest.mark.parametrize(
    "options", [{}, {"viewport": PHONE, "color_scheme": "dark"}], ids=["wide", "phone"]
)
def test_every_page_passes_an_accessibility_audit(tab, site, options):
    words = {"charge_card": {"at_most": {"count": 5, "per": "day"}}}
    page = tab(
        url := site(words=words, rules=[{"tool": "send_receipt", "effect": "refuse"}]), **options
    )
    for text in ("what?", steps(GET), steps(RECEIPT), steps(CHARGE)):
        say(page, text)
    press(page, "From get_order")
    accessible(page)
    sign_in(page, url, "staff-1", OPERATOR_TOKEN)
    for name in ("Inbox", "Activity", "Agent", "Settings", "Runs"):
        go(page, name)
        accessible(page)
    page.get_by_role("link", name="charge_card").click()
    expect(page.locator(".timeline")).to_contain_text("charge_card waits for the user")
    accessible(page)
    go(page, "Settings")
    page.get_by_label("Language").select_option("pt")
    press(page, "Save")
    expect(page.locator(".notice")).to_contain_text("Saved")
    press(page, "Sign out")
    expect(page.get_by_label("Operator token")).to_be_visible()
    accessible(page)
    page.goto(url)
    expect(page.get_by_placeholder("Escreva uma mensagem")).to_be_visible()


def test_every_phrase_that_a_script_names_has_both_languages():
    scripts = Path(stalwart_server.__file__).parent.glob("static/*/*.js")
    text = "".join(script.read_text("utf-8") for script in scripts)
    known = re.findall(r'^  "?([\w.]+)"?: \[\s*"[^"]+",\s*"[^"]+",?\s*\]', text, re.MULTILINE)
    named = set(re.findall(r'\bt\("([\w.]+)"', text))
    assert len(named) > 50 and named - set(known) == set()
