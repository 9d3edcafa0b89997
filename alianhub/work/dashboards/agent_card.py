"""What agents did this month. The server runs no model, so it counts work, not money."""

from sqlalchemy import bindparam, func, or_, select

from alianhub.access import visibility as sql
from alianhub.access.actor import credit
from alianhub.access.things import opens
from alianhub.journal import Outcome
from alianhub.storage.accounts import users
from alianhub.storage.connections import connections
from alianhub.storage.journal import changes
from alianhub.storage.proposals import proposals
from alianhub.storage.query import Query
from alianhub.work.dashboards.figures import Asking, Chart, Figures

AGENTS_DRAWN = 10
_MEASURES = ("Calls", "Changes", "Approved", "Declined", "Undone")

_IN_VIEW = (
    connections.c.workspace_id == sql.VIEWER_WORKSPACE,
    or_(sql.VIEWER_IS_ADMIN, connections.c.user_id == sql.VIEWER),
)
_CONNECTIONS = Query(
    select(
        connections.c.id,
        connections.c.name,
        users.c.name.label("person"),
        select(func.count())
        .where(
            proposals.c.connection_id == connections.c.id,
            proposals.c.state == "declined",
            proposals.c.decided_at >= bindparam("since"),
        )
        .label("declined"),
    )
    .join(users, users.c.id == connections.c.user_id)
    .where(*_IN_VIEW)
)
_CHANGES = Query(
    lambda: (
        select(
            connections.c.id,
            func.count().label("changes"),
            func.count(changes.c.approver_id).label("approved"),
            func.count(changes.c.undone_by).label("undone"),
        )
        .select_from(connections.join(changes, changes.c.connection_id == connections.c.id))
        .where(
            *_IN_VIEW,
            changes.c.outcome == Outcome.APPLIED.value,
            changes.c.at >= bindparam("since"),
            opens(changes.c.subject_kind, changes.c.subject_id),
        )
        .group_by(connections.c.id)
    )
)


def agent_spend(asking: Asking) -> Figures:
    viewer, agents = asking.viewer, asking.rows(_CONNECTIONS)
    calls = viewer.install.scratch.calls_this_month([agent.id for agent in agents])
    made = {row.id: row[1:] for row in asking.rows(_CHANGES)}
    rows = []
    for agent in agents:
        changed, approved, undone = made.get(agent.id, (0, 0, 0))
        counts = [calls.get(agent.id, 0), changed, approved, agent.declined, undone]
        if any(counts):
            rows.append((credit(agent.person, agent.name), counts))
    if not rows:
        return Figures(note="No agent has been at work this month.")
    rows.sort(key=lambda row: row[1], reverse=True)
    drawn = rows[:AGENTS_DRAWN]
    # Calls dwarf the rest, so they are in the table only.
    series = {name: [counts[n] for _, counts in drawn] for n, name in enumerate(_MEASURES) if n}
    return Figures(
        Chart("bar", [name for name, _ in drawn], series),
        table=[["Agent", *_MEASURES], *([name, *counts] for name, counts in rows)],
        note="This month, in all projects." + ("" if viewer.is_admin else " Your own agents."),
    )
