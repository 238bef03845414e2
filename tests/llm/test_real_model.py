"""Opt-in: a real model under llama.cpp. It tests plumbing, not accuracy; see docs/models.md."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest

from tests.llm.books import FOOD, best, finding, proposer, ranking, row, unknown

GGUF = os.environ.get("LEDGERTOT_TEST_GGUF")
pytestmark = pytest.mark.skipif(not GGUF, reason="set LEDGERTOT_TEST_GGUF to a model file")


@pytest.fixture
def llama():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = ["--host", "127.0.0.1", "--port", str(port)]
    small = ["--threads", "1", "--parallel", "1", "--ctx-size", "4096"]
    with subprocess.Popen(["llama-server", "--model", GGUF, *address, *small]) as process:
        try:
            wait_for(f"http://127.0.0.1:{port}/health", process)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def wait_for(url, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urlopen(url, timeout=5):
            return
        time.sleep(0.2)
    pytest.fail("llama-server did not start")


def test_a_real_model_answers_under_the_schema(llama):
    rows = [row("PIZZA PALACE"), row("CORNER BOOKSHOP")]
    model = proposer(llama, "openai/smollm2", timeout=240)
    rankings = model.propose(rows, unknown(rows))
    model.reflect([finding([0, 1])], rows, [ranking({FOOD: 0.4})] * 2)
    print(best(rankings), model.usage, model.warnings)

    suggestions = [each for ranked in rankings for each in ranked.suggestions]
    assert suggestions
    assert all(each.source == "model" and each.needs_review for each in suggestions)
    # The schema cannot stop a small model from numbering a row that is not there.
    assert [warning for warning in model.warnings if "not offered" not in warning] == []
    assert model.usage.calls == 2
    assert model.usage.input_tokens > model.usage.output_tokens > 0

    again = proposer(llama, "openai/smollm2")
    assert (again.propose(rows, unknown(rows)), again.usage.calls) == (rankings, 0)
