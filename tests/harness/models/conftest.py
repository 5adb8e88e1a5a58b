import contextlib

import pytest

from firstlaw.harness.models import retries
from firstlaw.harness.models.client import open_model
from tests.support.model_server import APIS, ModelServer


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
def serve(api, monkeypatch):
    """Start a scripted server, and return it with a model that speaks to it."""
    monkeypatch.setattr(retries, "FIRST_WAIT_S", 0.001)
    with contextlib.ExitStack() as servers:

        def start(script, name="test", **settings):
            server = servers.enter_context(ModelServer(script))
            return server, open_model(name, base_url=server.url, api=api, **settings)

        yield start
