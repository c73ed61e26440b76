import os
import uuid

import psycopg
import pytest

from servers import Server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_server(request, tmp_path_factory):
    """Makes servers that are not started yet, each with an empty folder and database."""
    database, broker = (os.environ.get(f"TEST_{name}_URL") for name in ("POSTGRESQL", "REDIS"))
    if request.param == "postgresql" and not (database and broker):
        pytest.skip("needs TEST_POSTGRESQL_URL and TEST_REDIS_URL, as .ci/services sets them")
    servers, names = [], []

    def execute(statement):
        with psycopg.connect(database, autocommit=True) as connection:
            connection.execute(statement)

    def new_server():
        settings = None
        if request.param == "postgresql":
            names.append(f"posefold_{uuid.uuid4().hex}")
            execute(f"CREATE DATABASE {names[-1]}")
            settings = {
                "POSEFOLD_DATABASE_URL": f"{database.rpartition('/')[0]}/{names[-1]}",
                "POSEFOLD_BROKER_URL": broker,
            }
        servers.append(Server(tmp_path_factory.mktemp("data"), settings))
        return servers[-1]

    yield new_server
    for server in servers:
        server.kill()
    for name in names:
        execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def server(new_server):
    server = new_server()
    server.log_in()
    server.start()
    return server
