import pytest

from test.support.model_server import WAIT, ModelServer
from test.support.plain_body import PlainBody


@pytest.fixture
def make_body(make_probe):
    """Each body has a node and a thread of its own."""

    def make(*arguments, namespace=None, **options):
        probe = make_probe(namespace)
        body = PlainBody(probe, *arguments, **options)
        body.close = probe.close
        return body

    return make


@pytest.fixture
def cart(make_body):
    return make_body(state={"angle": 0.0})


@pytest.fixture
def model():
    with ModelServer(default=WAIT) as server:
        yield server
