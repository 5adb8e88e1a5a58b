import platformdirs
import pytest


@pytest.fixture
def proof_cache(monkeypatch, tmp_path):
    """An empty cache of proofs, in place of the user's."""
    folder = tmp_path / "cache"
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: folder)
    return folder
