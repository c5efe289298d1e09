import logging

import pytest


@pytest.fixture
def save(tmp_path):
    """Saves text or bytes under a name, making its folders."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def notices(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("isi"), "propagate", True)
    return caplog
