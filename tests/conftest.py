import pytest
from support.workspace import Workspace


@pytest.fixture
def work(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.kill_jobs()
