"""Host, Origin, sizes and rates."""

import re

import pytest

from stalwart_agents import AgentFileError, UsageError
from stalwart_server import create_app
from support.server_clients import GUARDED, TOKEN, Person, ok, operator, refused
from support.shop import GET, steps

PUBLIC = {"public_url": "https://Help.example.com:443/desk/"}
ELSEWHERE = ("192.0.2.7", 50000)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8080", 200),
        ("[::1]:8080", 200),
        ("help.example.com", 200),
        ("a.shops.example", 200),
        ("other.example", 400),
        ("localhost.other.example", 400),
        ("other.example/.shops.example", 400),
        ("", 400),
    ],
)
def test_only_known_hosts_are_answered(serve, host, status):
    started = serve(options=PUBLIC, site={"public": True}, server={"hosts": "*.shops.example"})
    for path in ("/", "/__stalwart/info", "/__stalwart/health"):
        assert started.get(path, headers={"host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://testserver:81"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
    ids=str,
)
def test_another_site_can_make_no_request(serve, shop, headers):
    started = serve()
    for path in ("/__stalwart/invoke", "/_chat/stream", "/console/api/sign-in"):
        response = started.post(path, json={"input": steps(GET)}, headers=headers)
        assert refused(response) == (403, "bad_origin")
    assert shop.get.calls == []
    ok(Person(started, {"origin": "http://testserver"}).post("invoke", input=steps(GET)))


def test_a_listed_origin_may_call_the_api_and_nothing_else(serve):
    started = serve(server={"origins": "https://app.example.com/"}, agent_api=GUARDED)
    headers = {"origin": "https://app.example.com"}
    asked = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "x-stalwart-token",
    }
    assert started.options("/__stalwart/invoke", headers={**headers, **asked}).status_code == 200
    response = Person(started, {**headers, **TOKEN}).get("info")
    assert response.headers["access-control-allow-origin"] == headers["origin"] and ok(response)
    assert refused(started.get("/console/api/inbox", headers=headers)) == (403, "bad_origin")


def test_a_console_with_its_own_origin_is_not_on_the_public_one(serve):
    options = {**PUBLIC, "console_origin": "https://ops.example.com"}
    staff = operator(serve(options=options, site={"public": True})).http
    ok(staff.get("/console/api/inbox", headers={"host": "ops.example.com"}))
    ok(staff.get("/console/api/inbox", headers={"origin": "https://ops.example.com"}))
    assert staff.get("/console", headers={"host": "help.example.com"}).status_code == 404
    public = staff.get("/console/api/inbox", headers={"origin": "https://help.example.com"})
    assert refused(public) == (403, "bad_origin")


def test_the_page_finds_its_files_behind_a_proxy_and_at_another_path(serve):
    started = serve(options=PUBLIC, site={"public": True, "path": "/help", "title": '<b>"Desk"'})
    assert started.get("/").status_code == 404
    page = started.get("/help", headers={"host": "help.example.com"})
    assert "Secure" in page.headers["set-cookie"] and "<b>" not in page.text
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    files = re.findall(r'(?:href|src)="/desk(/help/_chat/[^"]+)"', page.text)
    assert len(files) == 6 and all(started.get(file).status_code == 200 for file in files)
    kept = {"if-none-match": started.get(files[0]).headers["etag"]}
    assert started.get(files[0], headers=kept).status_code == 304
    assert started.get("/help/_chat/assets/%2e%2e/_app.py").status_code == 404


@pytest.mark.parametrize("key", ["site", "agent_api"])
@pytest.mark.parametrize("path", ["/__stalwart/x", "/__bxagents", "/Console/", "help", "/a/../b"])
def test_a_reserved_or_bad_path_is_an_error_at_load(shop, key, path):
    with pytest.raises(AgentFileError, match=r"reserved|not a path"):
        shop.desk(**{key: {"path": path}}).catalogue_digest()


def test_an_agent_with_no_authentication_is_for_its_own_machine(serve, shop):
    with pytest.raises(UsageError, match="public: true"):
        create_app(shop.desk(), **PUBLIC)
    with pytest.raises(UsageError, match="public: true"):
        create_app(shop.desk(server={"hosts": "*"}))
    assert refused(Person(serve(), client=ELSEWHERE).get("info")) == (403, "forbidden")
    ok(Person(serve(site={"public": True}), client=ELSEWHERE).get("info"))


def test_sizes_are_refused_by_the_name_of_their_limit(serve, shop):
    ann = Person(serve(server={"request_bytes": 50_000, "batch_inputs": 2}))
    unsized = (piece for piece in [b" " * 30_000] * 2)
    responses = {
        "request_bytes": [
            ann.post("invoke", input="x" * 60_000),
            ann.http.post("/__stalwart/invoke", content=unsized),
        ],
        "turn_bytes": [ann.post(route, input="é" * 17_000) for route in ("invoke", "stream")],
        "batch_inputs": [ann.post("batch", inputs=[steps(GET)] * 3)],
    }
    for limit, found in responses.items():
        for response in found:
            assert refused(response) == (413, "too_large") and limit in response.json()["error"]
    assert shop.get.calls == []


def test_turns_are_limited_for_each_user(serve, shop):
    caller = Person(serve(server={"turns_per_minute": 3}, agent_api=GUARDED), TOKEN)
    ok(caller.post("batch", inputs=[steps(GET)] * 3, user="u-1"))
    response = caller.post("invoke", input=steps(GET), user="u-1")
    assert refused(response) == (429, "rate_limited")
    assert 1 <= int(response.headers["retry-after"]) <= 60 and len(shop.get.calls) == 3
    ok(caller.get("threads", user="u-1"))
    caller.ask(GET, user="u-2")


def test_new_cookies_and_wrong_tokens_are_counted_by_address(serve):
    started = serve(server={"requests_per_minute": 3}, agent_api=GUARDED, site={"public": True})
    assert [Person(started, prefix="/_chat").get("threads").status_code for _ in "abcd"] == [
        200,
        200,
        200,
        429,
    ]
    guesser = Person(started, {"x-stalwart-token": "guess"}, client=ELSEWHERE)
    assert [guesser.get("info").status_code for _ in "abcd"] == [401, 401, 401, 429]
    assert Person(started, TOKEN, client=ELSEWHERE).get("info").status_code == 429
    ok(Person(started, TOKEN).get("info"))
