import os
import socket

import pytest

from tests.llm.server import model_server


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    """Keeps a developer's keys out of the tests, and fails one that looks beyond loopback."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    elsewhere = []
    look_up = socket.getaddrinfo

    def only_loopback(host, *args, **kwargs):
        if host != "127.0.0.1":
            elsewhere.append(host)
            raise OSError("tests stay on loopback")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    yield
    assert not elsewhere


@pytest.fixture
def server():
    with model_server() as running:
        yield running
