import os
import re
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

import httpx
import psutil
import pytest
from support import PROGRAM, SAMPLE, eventually, run, run_json, topical, write


@contextmanager
def serving(*options):
    with subprocess.Popen(
        [*PROGRAM, "serve", "--port", "0", *map(str, options)], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(match[0] for line in process.stderr if (match := re.search(r"http://\S+", line)))
            base, _, token = address.partition("#token=")
            headers = {"authorization": f"Bearer {token}"} if token else {}
            with httpx.Client(base_url=base, headers=headers, timeout=60, trust_env=False) as client:
                client.link = address
                yield client, process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def client(topics):
    with serving("--index", topics.path, "--no-token") as (opened, _):
        yield opened


@pytest.mark.parametrize(
    ("address", "command"),
    [
        ("neighbours?word=wave&n=3&corpus=old", "query neighbours wave -n 3 --corpus old"),
        ("similarity?a=wave&b=bank%231", "query similarity wave bank#1"),
        ("analogy?a=wave&b=boat&c=loan&normalise=false", "query analogy wave boat loan --no-normalise"),
        ("documents?text=violin", "query documents violin"),
        ("senses?word=bank&k=2", "query senses bank -k 2"),
        ("collocates?word=wave&measure=pmi", "query collocates wave --measure pmi"),
        ("concordance?word=wave&near=bank", "query concordance wave --near bank"),
        ("compare?word=cloud&corpus=old&corpus=new", "query compare cloud old new"),
        ("shifts?corpus_a=old&corpus_b=new", "query shifts old new"),
        ("keywords?corpus_a=old&corpus_b=new", "query keywords old new"),
        ("density?word=bank", "query density bank"),
        ("status", "status"),
        ("sql?query=from+words+order+by+1", "sql 'from words order by 1'"),
    ],
)
def test_routes_give_the_commands_rows(client, topics, address, command):
    assert client.get(f"api/{address}").json() == run_json(*shlex.split(command), "--index", topics.path)


def test_texts_are_posted(client, topics):
    expected = topics.project_texts(["wave é"])[0].vector
    for body in ({"content": "wave é"}, {"json": {"text": "wave é"}}, {"json": {"texts": ["wave é"]}}):
        assert client.post("api/project", **body).json()[0]["vector"] == pytest.approx(expected)
    assert client.post("api/tag?word=bank", content="x\nboat bank").json()[0]["line"] == 2
    assert client.post("api/tag", json={"word": "bank", "text": "boat bank", "k": 1}).json()[0]["score"] == 1
    assert "spcae" in client.get("api/neighbours?word=wave&spcae=random").json()["detail"]
    assert client.post("api/similarity", json={"a": "wave", "b": "Wave"}).json()[0]["score"] == pytest.approx(1)
    described = client.get("openapi.json").json()["paths"]
    names = {
        parameter["name"]
        for path in described.values()
        for way in path.values()
        for parameter in way.get("parameters", ())
    }
    assert "word" in names and not names & {"file", "files", "tag", "path", "index"}


def test_expected_failures_carry_the_commands_message(client, topics):
    answer = client.get("api/neighbours?word=wavve")
    assert answer.status_code == 404
    assert (
        f"Error: {answer.json()['detail']}\n"
        == run("query", "neighbours", "wavve", "--index", topics.path, status=1).stderr
    )
    statuses = [
        client.get("api/neighbours"),
        client.get("api/neighbours?word=wave&n=0"),
        client.get("api/neighbours?word=wave&n=99999"),
        client.post("api/project", json={"texts": [1]}),
        client.post("api/project", content=b"\xff"),
        client.post("api/project", content=b"x" * 5_000_001),
        client.get("api/documents", params={"text": "x" * 17_000}),
    ]
    assert [answer.status_code for answer in statuses] == [422, 400, 400, 400, 400, 413, 414]


def test_other_names_and_origins_are_refused(client):
    headers = [
        {"host": "example.org"},
        {"host": "localhost.example.org:80"},
        {"origin": "http://example.org"},
        {"sec-fetch-site": "cross-site"},
        {"host": "localhost"},
    ]
    assert [client.get("api/status", headers=item).status_code for item in headers] == [
        400,
        400,
        403,
        403,
        200,
    ]
    page = client.get("")
    assert (
        "default-src 'self'" in page.headers["content-security-policy"]
        and "access-control-allow-origin" not in page.headers
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DROP VIEW words", "only reads"),
        ("FROM read_text('pyproject.toml')", "not other files"),
        ("FROM range(20000)", "10,000 rows"),
        ("SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1", "seconds"),
        ("SELECT len(repeat('x', 3000000000 + range)) FROM range(9)", "(?i)memory|alloc"),
        ("SELECT repeat('x', 1000000) FROM range(50)", "size"),
    ],
)
def test_sql_is_confined(client, query, message):
    answer = client.post("api/sql", content=query)
    assert answer.status_code == 400 and re.search(message, answer.json()["detail"])


def test_a_token_is_needed_once_set(topics):
    with serving("--index", topics.path, "--token", "sesame") as (client, _):
        sent = [
            {},
            {"authorization": "Bearer wrong"},
            {"authorization": "Bearer sesame", "host": "named.example.org"},
        ]
        assert [client.get("api/status", headers=headers).status_code for headers in sent] == [401, 401, 200]


@pytest.mark.parametrize(("mode", "status"), [(0o600, 401), (0o640, 401), (0o644, 200)])
def test_the_server_is_no_more_open_than_the_file(topics, mode, status):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        os.chmod(path := shutil.copy(topics.path, folder), mode)
        with serving("--index", path) as (client, _):
            assert client.get("api/status").status_code == 200
            assert client.get("api/status", headers={"authorization": ""}).status_code == status
    run("serve", "--no-token", "--host", "192.0.2.1", status=2)


def test_answers_follow_the_watcher_which_does_not_outlive_the_server(corpus):
    with serving("--watch", corpus, "--unit", "line") as (client, process):
        write(corpus / "a", topical(0))
        write(corpus / "bad", b"caf\xe9 au lait")
        eventually(lambda: client.get("api/neighbours?word=wave").status_code == 200)
        health = eventually(lambda: (report := client.get("api/health").json())["stuck"] and report)
        assert (health["ok"], health["watching"], health["stuck"][0]["path"]) == (False, True, "corpus/bad")
        (child,) = psutil.Process(process.pid).children()
        process.kill()
        eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


def test_the_page_in_a_browser(corpus):
    from playwright.sync_api import expect, sync_playwright

    if not (browser := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("no Chromium is on the PATH")
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    expect.set_options(timeout=60_000)
    with serving("--watch", corpus, "--unit", "line") as (client, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser, args=flags).new_page(
            viewport={"width": 380, "height": 800}
        )
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(client.link)
        expect(page.get_by_role("heading", name="The index is empty")).to_be_visible()
        assert "token" in client.link and "token" not in page.url
        shutil.copytree(SAMPLE, corpus / "sample")
        expect(page.get_by_role("status")).to_contain_text("4 files")

        page.get_by_role("searchbox").fill("Dog")
        page.keyboard.press("Enter")
        page.get_by_role("region", name="Neighbours", exact=True).get_by_role("link", name="puppy").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("puppy")
        expect(page.get_by_role("region", name="Map").locator("circle").first).to_be_visible()
        expect(page.get_by_role("region", name="Senses")).to_contain_text("puppy#1")
        assert page.url.endswith("#/word?word=puppy")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        page.get_by_role("link", name="Analogy").click()
        expect(page.get_by_label("first word")).to_be_focused()
        for word, key in (("dog", "Tab"), ("cat", "Tab"), ("puppy", "Enter")):
            page.keyboard.type(word)
            page.keyboard.press(key)
        expect(page.locator(".sentence")).to_have_text("dog is to cat as puppy is to kitten")

        markup = "<img src=x onerror=alert(1)> zebra <b>bold</b>"
        write(corpus / "<i>dropped.txt", markup)
        expect(page.get_by_role("status")).to_contain_text("5 files")
        page.goto(f"{client.base_url}#/word?word=zebra")
        expect(page.get_by_role("region", name="Concordance")).to_contain_text(markup + "<i>dropped.txt")
        assert page.locator("main img, main b, main i").count() == 0
        assert errors == [] and all(url.startswith(str(client.base_url)) for url in requests)
