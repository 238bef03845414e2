"""A real Fava on loopback, driven through the calls that its import page makes."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.integrations.running import CARD, CHECKING, SAVINGS, append, errors

_START_SECONDS = 60


class Page:
    def __init__(self, port):
        self._base = f"http://127.0.0.1:{port}/household/api/"

    def _call(self, path, body=None):
        headers = {"Content-Type": "application/json"}
        request = Request(self._base + path, body, headers, method="PUT" if body else "GET")
        with build_opener(ProxyHandler({})).open(request) as reply:
            return json.load(reply)["data"]

    def files(self):
        return {file["basename"]: file for file in self._call("imports")}

    def extract(self, name):
        file = self.files()[name]
        query = {"filename": file["name"], "importer": file["importers"][0]["importer_name"]}
        return self._call("extract?" + urlencode(query))

    def save(self, entries):
        new = [entry for entry in entries if not entry["meta"].get("__duplicate__")]
        self._call("add_entries", json.dumps({"entries": new}).encode())
        return len(new)


@pytest.fixture
def page(home, documented):
    append(documented["beancount"])
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "fava.cli", "-H", "127.0.0.1", "-p", str(port)]
    # From another folder, as a service runs.
    with subprocess.Popen([*command, home / "main.beancount"], cwd=home.parent) as fava:
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_listening(port):
                assert fava.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield Page(port)
        finally:
            fava.terminate()


def _is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_a_month_through_the_import_page(page):
    Path("ledgertot.toml").write_text('rules = ["rules.toml"]\n')
    with Path("rules.toml").open("a") as rules:
        rules.write('[[rule]]\ncontains = "geico"\nmeta = { share = 0.5 }\n')
    Path("downloads/letter.pdf").write_bytes(b"%PDF-1.7")
    takers = {name: [i["account"] for i in f["importers"]] for name, f in page.files().items()}
    assert takers == {
        "card.csv": [CARD],
        "checking.csv": [CHECKING],
        "letter.pdf": [],
        "savings.csv": [SAVINGS],
    }
    entries = page.extract("checking.csv")
    assert entries[4]["postings"][1] == {"account": "Liabilities:Loans", "amount": "-4000.00 USD"}
    assert "meets the balance of" in entries[4]["meta"]["__source__"]
    # Fourteen rows and a balance; then each file without its half of a transfer.
    assert page.save(entries) == 15
    assert page.save(page.extract("card.csv")) == 10
    assert page.save(page.extract("savings.csv")) == 2
    assert errors() == [] and 'share: "0.5"' in Path("main.beancount").read_text()
    for name in "checking.csv", "card.csv", "savings.csv":
        assert all(entry["meta"]["__duplicate__"] for entry in page.extract(name))


def test_what_the_user_must_know_reaches_the_page(page):
    Path("downloads/new.csv").write_text("Date,Text,Amount\n2026-01-13,ZXQV,-2.51\n")
    assert len(page.files()["new.csv"]["importers"]) == 2
    Path("ledgertot.toml").write_text('rules = ["mine.toml"]\n')
    Path("mine.toml").write_text('[[rule]]\ncontains = "zxqv"\nforbid = "Expenses:Gifs"\n')
    with pytest.raises(HTTPError) as refusal:
        page.extract("new.csv")
    assert "mine.toml:3" in json.load(refusal.value)["error"]
    Path("ledgertot.toml").write_text('placeholder = "Expenses:Later"\n')
    Path("main.beancount").write_text(
        "".join(
            line
            for line in Path("main.beancount").read_text().splitlines(keepends=True)
            if line.startswith("option") or " custom " in line or " open Assets:Bank" in line
        )
    )
    deadline = time.monotonic() + _START_SECONDS
    while (entries := page.extract("new.csv"))[0]["postings"][1]["account"] != "Expenses:Later":
        assert time.monotonic() < deadline, "Fava has not noticed the edit"
    source = entries[0]["meta"]["__source__"]
    assert "2025-06-30 open Expenses:Later" in source and "To check (!): entry 1" in source
    assert page.save(entries) == 1
