"""A small Django site with an agent mounted in it, and a user who uses both."""

import sys
from decimal import Decimal
from importlib import import_module
from types import SimpleNamespace
from urllib.parse import urlsplit

import django
from django.conf import settings

url = urlsplit(sys.argv[1])
DATABASE = {"ENGINE": "django.db.backends.sqlite3", "NAME": url.path[1:]}
if url.scheme != "sqlite":
    place = {"HOST": url.hostname, "PORT": url.port, "USER": url.username}
    DATABASE |= {"ENGINE": "django.db.backends.postgresql", **place}
settings.configure(
    SECRET_KEY="only-for-tests",
    ALLOWED_HOSTS=["testserver"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": DATABASE},
    INSTALLED_APPS=[f"django.contrib.{app}" for app in ("contenttypes", "auth", "sessions")],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware"],
)
django.setup()

from django.contrib import auth  # noqa: E402
from django.core.asgi import get_asgi_application  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection, models, transaction  # noqa: E402
from django.db.backends.signals import connection_created  # noqa: E402
from django.http import HttpResponse  # noqa: E402
from django.urls import path  # noqa: E402
from starlette.applications import Starlette  # noqa: E402
from starlette.routing import Mount  # noqa: E402
from starlette.testclient import TestClient  # noqa: E402

from stalwart_agents import Agent, Context, tool  # noqa: E402
from stalwart_server import Identity, create_app  # noqa: E402


class Order(models.Model):
    number = models.CharField(max_length=10)
    owner = models.CharField(max_length=20)
    paid = models.DecimalField(max_digits=8, decimal_places=2, default=0)

    class Meta:
        app_label = "shop"


def get_order(order_id: str, context: Context) -> dict:
    """Show an order."""
    return Order.objects.values("number", "paid").get(number=order_id, owner=context.user)


@tool(writes=True, undo="none")
def charge_card(order_id: str, amount: Decimal) -> dict:
    """Charge an amount for an order."""
    with transaction.atomic():
        return {"rows": Order.objects.filter(number=order_id).update(paid=amount)}


async def count_orders() -> dict:
    """Count the orders."""
    return {"orders": await Order.objects.acount()}


def log_in(request, name):
    auth.login(request, auth.get_user_model().objects.get(username=name))
    return HttpResponse()


urlpatterns = [path("login/<name>", log_in)]


def identify(request):
    key = request.cookies.get(settings.SESSION_COOKIE_NAME)
    session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    user = auth.get_user(SimpleNamespace(session=session))
    return Identity(user.username, operator=user.is_staff) if user.is_authenticated else None


def main():
    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Order)
    Order.objects.create(number="4411", owner="ann")
    for name in ("ann", "staff"):
        auth.get_user_model().objects.create(username=name, is_staff=name == "staff")
    opened = []
    connection_created.connect(lambda connection, **_: opened.append(connection), weak=False)

    agent = Agent("desk", tools=[get_order, charge_card, count_orders])
    desk = create_app(agent, identify=identify)
    routes = [Mount("/desk", desk), Mount("/", get_asgi_application())]
    with agent, TestClient(Starlette(routes=routes, lifespan=desk.lifespan)) as client:

        def post(route, **fields):
            return client.post(f"/desk/__stalwart/{route}", json=fields).json()

        assert post("invoke", input="show order 4411")["code"] == "unauthorized"
        client.get("/login/ann")
        (waiting,) = post("invoke", input="charge 40.50 for order 4411")["reply"]["waiting"]
        assert post("confirm", id=waiting["id"], decision="approve")["output"] == "rows: 1"
        assert post("invoke", input="show order 4411")["output"] == "number: 4411\npaid: 40.50"
        assert client.get("/desk/console").status_code == 403
        assert opened and all(one.connection is None for one in opened), "a connection leaked"
        assert post("invoke", input="count the orders")["output"] == "orders: 1"
        client.get("/login/staff")
        assert client.get("/desk/console/api/runs").json()["total"] == 3
    assert Order.objects.get().paid == Decimal("40.50")
    print("passed")


if __name__ == "__main__":
    main()
