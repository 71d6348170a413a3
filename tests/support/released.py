"""The agent of the databases in tests/released."""

DAILY = {
    "charge_card": {"spend": {"field": "amount", "max": 1000, "per": "day"}, "currency": "USD"}
}
RULES = [
    {"tool": "charge_card", "effect": "allow"},
    {"tool": "refund_card", "when": "not $order_paid", "effect": "refuse"},
]
