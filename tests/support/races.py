"""Threads in several processes that all start at one moment."""

import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from stalwart_agents import Agent, Context, StateConflict, Tool

from . import ledger
from .servers import until

LIMIT = Decimal(1000)


def agent(folder, url):
    book = ledger.Ledger(folder)

    def write(name, seconds, **words):
        def run(context: Context, **_):
            time.sleep(0.05)  # room for a rival to get in
            book.add(name, context.call_id)
            time.sleep(seconds)

        return Tool(name, name, ledger.SCHEMA, run, writes=True, **words)

    def get_order(order_id):
        return {"status": "refunded" if book.counts()["refund"] else "paid"}

    limit = {"field": "amount", "max": LIMIT, "per": "ever"}
    return Agent(
        tools=[
            Tool("get_order", "", ledger.SCHEMA, get_order),
            write("pay", 0, spend=limit, currency="USD"),
            write("refund", 0),
            write("hang", 50),
        ],
        facts={"paid": {"from": "get_order.status == paid", "same": "order_id"}},
        rules=[
            {"tool": "pay", "when": "$amount < 100", "effect": "allow"},
            {"tool": "refund", "when": "not $paid", "effect": "refuse"},
            *({"tool": name, "effect": "allow"} for name in ("refund", "hang")),
        ],
        selector="none",
        storage=url,
    )


def approve(desk, name, start):
    start()
    try:
        return desk.confirm("ana", "approve").status
    except StateConflict:
        return "conflict"


def pay(desk, name, start):
    start()  # before the database is opened, so that start-up races too
    return desk.call("pay", {"amount": Decimal("70.10")}, user=name).status


def refund(desk, name, start):
    assert desk.call("get_order", {"order_id": "4411"}, user=name).calls[0].result == {
        "status": "paid"
    }
    start()
    return desk.call("refund", {"order_id": "4411"}, user=name).status


def hang(folder, url):
    agent(folder, url).call("hang", user="ana")


def until_free(url, user):
    """A server takes a moment to notice that a client has died."""
    store = ledger.open_store(url)
    until(lambda: not store.is_locked(f"thread\n{user}\nmain"))
    store.close()


def _process(job, folder, url, number, threads, barrier, outcomes):
    def one(thread):
        try:
            outcomes.put(job(desk, f"u-{number}-{thread}", lambda: barrier.wait(60)))
        except Exception as error:
            outcomes.put(repr(error))

    with agent(folder, url) as desk, ThreadPoolExecutor(threads) as pool:
        list(pool.map(one, range(threads)))


def run(job, folder, url, processes, threads):
    barrier, outcomes = ledger.processes.Barrier(processes * threads), ledger.processes.Queue()
    workers = [
        ledger.processes.Process(
            target=_process, args=(job, folder, url, number, threads, barrier, outcomes)
        )
        for number in range(processes)
    ]
    for worker in workers:
        worker.start()
    found = [outcomes.get(timeout=120) for _ in range(processes * threads)]
    for worker in workers:
        worker.join()
    return found
