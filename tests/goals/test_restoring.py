"""Channels, goals and dashboards come back from the Trash, for their keepers alone."""

import pytest

from alianhub.errors import NotFound, Refused
from alianhub.work import trash

OPEN = {"channels": {}, "goals": {"sharing": "workspace"}, "dashboards": {"shared": "true"}}
CLOSED = {"channels": {"private": "true"}, "goals": {}, "dashboards": {}}


def trashed(team, kind, details):
    """The address and the id of a thing of the owner's."""
    owner, details = team.person(), {"name": "Pineapple", **details}
    if kind == "channels":
        path = owner.submit("/chat/spaces", name="Company").url.path
        owner.submit(f"{path}/settings", **details)
    else:
        form = "/goals/new" if kind == "goals" else "/dashboards"
        path = owner.submit(form, **details).url.path.removesuffix("/edit")
    owner.submit(f"{path}/trash")
    assert owner.get(path).status_code == 404
    return path, path.rpartition("/")[2]


@pytest.mark.parametrize("kind", OPEN)
def test_only_its_keeper_restores_it(team, kind):
    path, thing_id = trashed(team, kind, OPEN[kind])
    with pytest.raises(Refused), team.acting("member") as member:
        trash.restore(member, kind, thing_id)
    with team.acting() as owner:
        trash.restore(owner, kind, thing_id)
    assert "Pineapple" in team.person("member").read(path)


@pytest.mark.parametrize("kind", CLOSED)
def test_a_private_one_stays_hidden_in_the_trash(team, kind):
    _, thing_id = trashed(team, kind, CLOSED[kind])
    with team.acting("member") as member:
        assert trash.in_trash(member, kind, 10) == []
        with pytest.raises(NotFound):
            trash.restore(member, kind, thing_id)


@pytest.mark.parametrize("kind", CLOSED)
def test_restoring_it_on_the_trash_page(team, kind):
    path, thing_id = trashed(team, kind, CLOSED[kind])
    assert "Pineapple" in team.person().read("/trash", kind=kind)
    team.person().submit(f"/trash/{thing_id}/restore", kind=kind)
    assert "Pineapple" in team.person().read(path)
