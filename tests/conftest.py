import pytest
from services import all_servers
from support.workspace import Workspace


@pytest.fixture
def work(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.kill_jobs()


def server_fixture(kind):
    """Each pytest worker starts its own server when first asked, so a test may restart it."""

    @pytest.fixture(scope="session", name=kind.name)
    def running(tmp_path_factory):
        with kind(tmp_path_factory.mktemp(kind.name)) as server:
            yield server

    return running


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gives all of a server's tests to one worker, so that it is started once."""
    servers = all_servers().keys()
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        adapted = (getattr(each, "server_name", None) for each in parameters)
        named = (each for each in parameters if isinstance(each, str))
        if used := servers & {*item.fixturenames, *adapted, *named}:
            item.add_marker(pytest.mark.xdist_group(min(used)))


globals().update({name: server_fixture(kind) for name, kind in all_servers().items()})
