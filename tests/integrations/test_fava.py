"""A real Fava on loopback, driven through Chromium and through the calls that its page makes."""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.integrations.running import CARD, CHECKING, SAVINGS, append, errors

_START_SECONDS = 60


class Page:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/household/"

    def _call(self, path, body=None):
        headers = {"Content-Type": "application/json"}
        request = Request(f"{self.url}api/{path}", body, headers, method="PUT" if body else "GET")
        with build_opener(ProxyHandler({})).open(request) as reply:
            return json.load(reply)["data"]

    def files(self):
        return {file["basename"]: file for file in self._call("imports")}

    def takers(self):
        return {name: [i["account"] for i in f["importers"]] for name, f in self.files().items()}

    def refusal(self, name):
        (note,) = self.extract(name)
        assert note["meta"]["__duplicate__"], "it must not be saved"
        return " ".join(note["meta"]["__source__"].split())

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
    Path("downloads/receipt.png").write_bytes(b"\x89PNG")
    assert page.takers() == {
        "card.csv": [CARD],
        "checking.csv": [CHECKING],
        "receipt.png": [],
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
    assert "mine.toml:3" in page.refusal("new.csv")
    Path("ledgertot.toml").write_text("treshold = 0.5\n")
    assert page.takers()["checking.csv"] == [CHECKING] and page.takers()["card.csv"] == [CARD]
    assert "ledgertot.toml:1" in page.refusal("card.csv")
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
    assert source.count("2025-06-30 open Expenses:Later") == 2, "on its row, and in the summary"
    assert "To check (!): entry 1" in source
    assert page.save(entries) == 1


def test_a_file_that_cannot_be_imported_says_why_in_the_scripts_terms(page):
    Path("downloads/broken.csv").write_text("Date,Text,Amount\n2026-01-13,A,-2.5\n2026-01-14,B,x\n")
    Path("downloads/card2.csv").write_text("Date,Text,Amount\n11/12/2025,KIOSK,2.50\n")
    assert page.takers()["broken.csv"] == [CHECKING] and page.takers()["card2.csv"] == [CARD]
    assert "line 3" in page.refusal("broken.csv") and 'skip_lines="3"' in page.refusal("broken.csv")
    assert 'StatementImporter in import.py one of: date_order="' in page.refusal("card2.csv")


def test_a_duplicate_whose_mark_is_taken_off_can_be_saved(page):
    page.save(page.extract("checking.csv"))
    rent = page.extract("checking.csv")[0]
    assert rent["meta"].pop("__duplicate__")
    assert rent["postings"][1] == {"account": "Expenses:Home:Rent", "amount": "1850.00 USD"}
    assert page.save([rent]) == 1


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_a_month_in_a_browser_one_file_at_a_time(page):
    Path("downloads/broken.csv").write_text("Date,Text,Amount\n2026-01-13,A,-2.5\n2026-01-14,B,x\n")
    shown = {}
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        dialog = tab.get_by_role("dialog").filter(has_text="to import")
        for name in "broken.csv", "card.csv", "checking.csv", "savings.csv":
            tab.goto(page.url + "import/")
            tab.locator(f'[title$="{name}"] + div').get_by_role("button", name="Extract").click()
            shown[name] = [dialog.locator("pre").inner_text()]
            while (forward := dialog.get_by_role("button", name="Next")).count():
                forward.click()
                expect(dialog).to_contain_text(f"Entry {len(shown[name]) + 1} of")
                shown[name].append(dialog.locator("pre").inner_text())
            if name != "broken.csv":
                with tab.expect_response("**/add_entries") as saved:
                    dialog.get_by_role("button", name="Save").click()
                assert saved.value.ok
    assert "'x' is not an amount" in shown["broken.csv"][0]
    assert "rules.toml is not used" in shown["card.csv"][0]
    assert any("Liabilities:Loans" in text for text in shown["checking.csv"])
    assert any("Beancount will notice" in " ".join(text.split()) for text in shown["checking.csv"])
    assert errors() == []
    assert Path("main.beancount").read_text().count("ledgertot-id") == 25, (
        "27 rows, two of them halves"
    )
