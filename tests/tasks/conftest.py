import pytest

from alianhub.work.folders import FolderDetails, create_folder
from alianhub.work.inputs import parse
from alianhub.work.projects import find_project
from alianhub.work.tags import NewTag, create_tag


@pytest.fixture
def tag(team):
    def add(name, project="WEB"):
        with team.acting() as actor:
            return create_tag(actor, find_project(actor, project), NewTag(name=name))[0]

    return add


@pytest.fixture
def folder(team):
    def add(name, project="WEB", **details):
        with team.acting() as actor:
            wanted = parse(FolderDetails, {"name": name, **details})
            return create_folder(actor, find_project(actor, project), wanted)

    return add


@pytest.fixture
def approved(team):
    """Makes a call that must wait, and has the owner approve it."""

    def call(agent, tool, **arguments):
        answer = agent.call(tool, **arguments)
        assert answer.get("pending"), answer
        assert team.person().approve(answer["proposalId"]).status_code == 200

    return call
