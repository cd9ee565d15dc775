import pytest

from tests.support.planted import Ranker


@pytest.fixture(scope="session")
def rank(tmp_path_factory, client):
    return Ranker(tmp_path_factory, client)
