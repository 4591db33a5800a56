import pytest

from support.mock_server import mock_server


@pytest.fixture
def server():
    with mock_server() as running:
        yield running
