import os
import secrets

import pytest
import sqlalchemy

from tests.lab.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("study")) as running:
        yield running


@pytest.fixture
def postgres_url():
    """A new, empty database on the server in BGTLAB_TEST_POSTGRES."""
    url = os.environ.get("BGTLAB_TEST_POSTGRES")
    if not url:
        if os.environ.get("BGTLAB_REQUIRE_POSTGRES"):
            pytest.fail("BGTLAB_TEST_POSTGRES is not set")
        pytest.skip("set BGTLAB_TEST_POSTGRES to the URL of a PostgreSQL server to test on")
    name = f"bgtlab_test_{secrets.token_hex(4)}"
    engine = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT")
    engine.execute(f"CREATE DATABASE {name}")
    yield f"{url.rpartition('/')[0]}/{name}"
    engine.execute(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()
