import pytest


@pytest.fixture(autouse=True)
def private_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("JAMEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("JAMEL_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("JAMEL_RETRIEVER", raising=False)
