"""Makes the README's pictures from the example shop: python docs/images/screenshots.py

With a folder as its argument, it writes every page there instead: wide and narrow, light and dark.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from support.server_browser import chromium, press, say, settled, sign_in  # noqa: E402
from support.server_process import Serving  # noqa: E402

AGENT = """
agents:
  desk:
    description: Ask about an order, take a payment, or request a refund.
    tools: [get_order, charge_card, send_receipt, read_inbox]
    hands_off_to: [billing]
  billing:
    privilege: high
    tools: [refund_card]
tools:
  - python: shop.tools
  - name: charge_card
    confirm_with: Charge {amount} USD to the card for order {order_id}?
    spend: {field: amount, max: 500, per: day}
    currency: USD
  - name: refund_card
    confirm_with: Refund {amount} USD for order {order_id}?
    spend: {field: amount, max: 100, per: week}
    currency: USD
rulebook: policy.co
rules:
  - {tool: refund_card, when: $amount > 10, effect: confirm, by: operator,
     message: A refund of more than 10 USD needs an operator.}
facts:
  card_on_file: {from: get_order.card, same: order_id}
  order_paid: {from: get_order.status == paid, same: order_id}
storage: sqlite:///runs.db
site: {title: Order desk}
"""
WIDE, NARROW = {"width": 1180, "height": 800}, {"width": 390, "height": 800}
README = {"chat-approval": "chat.png", "console-inbox": "console.png"}


def visit(browser, url, shoot):
    page = browser.new_page(viewport=WIDE, locale="en-US")
    page.goto(url)
    expect(page.locator(".ideas li").first).to_be_visible()
    shoot(page, "chat-welcome")
    say(page, "Is the shop open on Sundays?")
    press(page, "New conversation")
    say(page, "Show order 4412")
    say(page, "Charge 125.50 to order 4412").get_by_role("button", name="Details").click()
    shoot(page, "chat-refusal")
    press(page, "New conversation")
    say(page, "Look up order 4413")
    say(page, "Refund 18.90 for order 4413")
    shoot(page, "chat-operator")
    press(page, "New conversation")
    say(page, "Show order 4411")
    card = say(page, "Charge 40.00 to order 4411")
    shoot(page, "chat-approval")
    press(card, "Edit")
    shoot(page, "chat-edit")
    press(card, "Discard changes")
    press(card, "Approve")
    settled(page)
    card = say(page, "Send the receipt for order 4411 and then charge 5 to order 4411")
    press(card, "Approve")
    press(settled(page), "Cancel all")
    settled(page)
    shoot(page, "chat-rollback")


def operate(browser, url, shoot):
    page = browser.new_page(viewport=WIDE, locale="en-US")
    page.goto(f"{url}/console")
    shoot(page, "console-sign-in")
    sign_in(page, url, "duty-manager", "only-for-pictures")
    shoot(page, "console-inbox")
    for name in ("Activity", "Agent", "Settings", "Runs"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        shoot(page, f"console-{name.lower()}")
    page.get_by_role("link", name="Charge 40.00 to order 4411").click()
    expect(page.locator(".timeline")).to_be_visible()
    shoot(page, "console-run")
    press(page, "Roll back")
    shoot(page, "console-rollback")


def for_readme(page, name):
    if name in README:
        page.mouse.move(0, 0)
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        picture.quantize(256, dither=Image.Dither.NONE).save(HERE / README[name], optimize=True)


def every_way(page, name):
    for size, scheme in ((NARROW, "dark"), (NARROW, "light"), (WIDE, "dark"), (WIDE, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        page.evaluate("document.querySelector('.scroller')?.scrollTo(0, 1e6)")
        path = Path(sys.argv[1], f"{name}-{size['width']}-{scheme}.png")
        page.screenshot(path=path, full_page=True, animations="disabled")


def main():
    with tempfile.TemporaryDirectory() as folder:
        skipped = shutil.ignore_patterns("*.db*", "__pycache__")
        shutil.copytree(HERE.parent / "examples/shop", folder, ignore=skipped, dirs_exist_ok=True)
        file = Path(folder, "agent.yaml")
        file.write_text(AGENT, "utf-8")
        serving = Serving(file, "--operator-token", "TOKEN", env={"TOKEN": "only-for-pictures"})
        with serving, chromium() as browser:
            for scene in (visit, operate):
                scene(browser, serving.url, every_way if sys.argv[1:] else for_readme)


if __name__ == "__main__":
    main()
