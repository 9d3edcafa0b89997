"""What a proposal's card shows to one viewer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from alianhub.access.actor import Actor
from alianhub.access.naming import named_things
from alianhub.access.things import Ref
from alianhub.agents import plans, standing
from alianhub.agents.decide import Case, could_stand
from alianhub.agents.proposals import (
    State,
    filed_entries,
    state_of,
)
from alianhub.agents.rerunning import require_approver, run_again, shown_digest
from alianhub.agents.tool import Catalogue
from alianhub.errors import Problem
from alianhub.journal import Change, Effect, Entry
from alianhub.journal.audit import entries_of, parts_of_change
from alianhub.journal.describe import Description, Wording, describe, names_in
from alianhub.journal.entry import digest_of
from alianhub.storage.query import Row


@dataclass(frozen=True)
class Card:
    proposal: Row
    state: State
    description: Description
    # Posted back by Approve. None when this viewer cannot approve it now.
    digest: str | None = None
    obstacle: str | None = None
    can_decline: bool = False
    can_always: bool = False
    # What it would do now is not what it would have done when it was filed.
    moved_on: bool = False
    undoable: bool = True
    widens_access: bool = False
    # Tasks that it changes only as a consequence, without the call naming them.
    knock_on: frozenset[Ref] = frozenset()
    # Operations of a batch that can no longer be made.
    left_out: int = 0
    # The viewer can open all that it asked for, which may be more than it would do now.
    sees_request: bool = True
    # Of a plan, for a viewer who can open all of it.
    parts: Sequence[plans.ShownPart] = ()

    @property
    def whole(self) -> bool:
        return self.sees_request and not self.description.hidden

    @property
    def reason(self) -> str | None:
        """The agent's words may speak of any part of the change."""
        return self.proposal.reason if self.whole else None


@dataclass(frozen=True)
class Tried:
    """A proposal and, if it waits, what comes of it now."""

    proposal: Row
    filed: list[Entry]
    outcome: tuple[Change, Case] | Problem | None = None

    @property
    def entries(self) -> list[Entry]:
        return self.filed + (self.outcome[0].entries if isinstance(self.outcome, tuple) else [])


def try_out(viewer: Actor, tools: Catalogue, proposal: Row) -> Tried:
    """A waiting proposal is run and rolled back, so the viewer must hold the turn to write."""
    filed = filed_entries(proposal)
    if state_of(proposal) is not State.WAITING:
        return Tried(proposal, filed)
    try:
        with viewer.db.savepoint():
            change, case, _ = run_again(viewer, tools, proposal, proposal.arguments)
    except Problem as problem:
        return Tried(proposal, filed, problem)
    return Tried(proposal, filed, (change, case))


def cards_of(viewer: Actor, tried: Sequence[Tried]) -> list[Card]:
    """This only reads, and looks up the names for all of them at once."""
    names = names_in(viewer, (entry for each in tried for entry in each.entries))
    return [_card(viewer, each, names) for each in tried]


def card_of(viewer: Actor, tools: Catalogue, proposal: Row) -> Card:
    return cards_of(viewer, [try_out(viewer, tools, proposal)])[0]


def _card(viewer: Actor, tried: Tried, names: Mapping[Ref, str]) -> Card:
    proposal, filed, state = tried.proposal, tried.filed, state_of(tried.proposal)
    wording = Wording(viewer, filed, names=names)
    if tried.outcome is None:
        return _decided_card(viewer, proposal, wording.describe(filed))

    own = viewer.user_id == proposal.user_id or viewer.is_admin
    if isinstance(tried.outcome, Problem):
        asked = wording.describe(filed)
        obstacle = "It can no longer be made." if asked.hidden else tried.outcome.message
        return Card(proposal, state, asked, obstacle=obstacle, can_decline=own)

    change, case = tried.outcome
    named = set(named_things(change.actor))
    tasks = {
        e.subject for e in change.entries if e.subject == e.anchor and e.subject.kind == "task"
    }
    card = Card(
        proposal,
        state,
        Wording(viewer, change.entries, names=names).describe(change.entries),
        # A plan is partly made as whoever looks at it, and says of each part how it stands.
        moved_on=not change.parts and digest_of(change.entries) != digest_of(filed),
        sees_request=all(map(wording.shows, filed)),
        undoable=change.undoable,
        widens_access=Effect.WIDENS_ACCESS in case.effects,
        left_out=len(change.left_out),
        knock_on=frozenset(tasks - named if tasks & named else ()),
        parts=plans.as_asked(viewer, change.parts),
    )
    try:
        require_approver(viewer, change, card.description)
    except Problem as problem:
        return replace(card, obstacle=problem.message, can_decline=own)
    can_always = standing.may_grant(viewer, proposal) and could_stand(case)
    return replace(
        card, digest=shown_digest(proposal, change), can_decline=True, can_always=can_always
    )


def _decided_card(viewer: Actor, proposal: Row, asked: Description) -> Card:
    card = Card(proposal, state_of(proposal), asked, sees_request=not asked.hidden)
    if proposal.change_id is None:
        return card
    if proposal.result and (parts := parts_of_change(viewer, proposal.change_id)):
        shown = plans.as_made(viewer, proposal.result, parts)
        return replace(card, parts=() if asked.hidden else shown)
    return replace(card, description=describe(viewer, entries_of(viewer.db, [proposal.change_id])))
