"""People, agents, approvals, undos and rewinds, in any order."""

import itertools
from collections import Counter

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from alianhub.storage.comments import comments
from alianhub.storage.journal import changes
from alianhub.storage.tasks import tasks
from alianhub.work.comments import add_comment
from alianhub.work.tasks.changing import update_task
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import TaskEdits
from tests.support.rewinding import moment, rewind, rewind_path
from tests.support.team import Team

picks = st.integers(0, 30)
fields = st.sampled_from(["title", "description"])
roles = st.sampled_from(["owner", "member"])


def pick(items, n):
    """Low numbers, which Hypothesis favours, pick the newest."""
    return items[-1 - n % len(items)]


class Workday(RuleBasedStateMachine):
    server = None
    happened = Counter()  # noqa: RUF012

    def __init__(self):
        super().__init__()
        self.team = team = Team(self.server)
        team.list("Closed", sharing="private")
        self.hidden = team.task("secret", list="Closed").id
        self.tasks = [self.hidden, team.task().id]
        self.agents = {role: team.agent(role) for role in ("owner", "member")}
        self.moments, self.count = [moment()], itertools.count()
        # Fields whose last write was a person's own edit, and people's comments.
        self.edited, self.remarks = {}, []
        self.filed, self.sent = [], []

    def text(self, task, role="owner"):
        """Only the owner's side knows secrets, and writes them only on the hidden task."""
        knows = task == self.hidden and role == "owner"
        return f"{'secret' if knows else 'open'} {next(self.count)}"

    def live_task(self, n):
        return pick([t for t in self.tasks if not self.team.rows(tasks, id=t)[0].trashed_at], n)

    def send(self, role, tool, overwrites=None, **arguments):
        arguments["requestId"] = str(next(self.count))
        failed, answer = self.agents[role].attempt(tool, **arguments)
        assert role == "owner" or "secret" not in str(answer)
        if not failed:
            self.sent.append((role, tool, arguments))
        if answer.get("pending"):
            digest = self.team.person().digest(answer["proposalId"])
            shown = self.edited.get(overwrites)
            self.filed.append((answer["proposalId"], digest, overwrites, shown))
        elif not failed:
            self.edited.pop(overwrites, None)
        return answer

    @rule(n=picks, field=fields)
    def a_person_edits(self, n, field):
        task = self.live_task(n)
        self.edited[task, field] = text = self.text(task)
        with self.team.acting() as actor:
            update_task(actor, find_task(actor, task), TaskEdits(**{field: text}))

    @rule(n=picks)
    def a_person_comments(self, n):
        task = self.live_task(n)
        with self.team.acting() as actor:
            self.remarks.append(add_comment(actor, find_task(actor, task), self.text(task)))

    @rule(role=roles, n=picks, field=fields, reads_first=st.booleans())
    def an_agent_edits(self, role, n, field, reads_first):
        task = self.live_task(n)
        if reads_first:
            self.agents[role].attempt("task_get", taskId=task)
        text = self.text(task, role)
        self.send(role, "task_update", (task, field), taskId=task, reason=text, **{field: text})

    @rule(role=roles, picked=st.lists(picks, min_size=1, max_size=2))
    def an_agent_comments(self, role, picked):
        calls = [{"taskId": (t := self.live_task(n)), "body": self.text(t, role)} for n in picked]
        operations = [{"tool": "task_comment", "arguments": call} for call in calls]
        self.send(role, "tasks_batch", operations=operations, reason=calls[0]["body"])

    @rule(role=roles)
    def an_agent_creates(self, role):
        answer = self.send(role, "task_create", projectId="WEB", title=self.text(None))
        if answer.get("ok"):
            self.tasks.append(answer["result"]["taskId"])

    @rule(role=roles)
    def an_agent_undoes(self, role):
        self.send(role, "change_undo", auditId="last")

    @rule(n=picks)
    def an_agent_retries(self, n):
        if self.sent:
            role, tool, arguments = pick(self.sent, n)
            recorded = len(self.team.rows(changes, workspace_id=self.team.workspace_id))
            self.agents[role].call(tool, **arguments)
            assert len(self.team.rows(changes, workspace_id=self.team.workspace_id)) == recorded

    @rule(mode=st.sampled_from(["propose_all", "single_task"]))
    def the_policy_changes(self, mode):
        self.team.person().submit("/projects/WEB/agents", agentsMode=mode)
        self.moments.append(moment())

    @rule(role=roles, n=picks)
    def someone_approves_the_card_as_first_seen(self, role, n):
        if self.filed:
            proposal, digest, overwrites, shown = pick(self.filed, n)
            if self.team.person(role).approve(proposal, digest).status_code == 200:
                self.happened["approval"] += 1
                # It may replace a person's edit only if the card showed that edit.
                assert self.edited.pop(overwrites, shown) == shown

    @rule(role=roles, n=picks)
    def someone_undoes_an_agent_an_undo_or_a_rewind(self, role, n):
        rows = sorted(self.team.rows(changes, workspace_id=self.team.workspace_id, undoable=True))
        if ids := [
            r.id for r in rows if r.connection_id or r.action in ("audit.undo", "rewind.apply")
        ]:
            self.happened["undo"] += self.team.person(role).undo(pick(ids, n)).status_code == 200

    @rule(role=roles, n=picks)
    def someone_rewinds(self, role, n):
        path = rewind_path(self.team, self.agents[role], pick(self.moments, n))
        self.happened["rewind"] += rewind(self.team.person(role), path).status_code == 200

    @invariant()
    def no_edit_is_lost_and_nothing_applies_twice(self):
        rows = {row.id: row for row in self.team.rows(tasks, project_id=self.team.web.id)}
        for (task, field), text in self.edited.items():
            assert getattr(rows[task], field) == text and not rows[task].trashed_at
        said = [c for task in self.tasks for c in self.team.rows(comments, task_id=task)]
        assert not any(
            c.trashed_at or rows[c.task_id].trashed_at for c in said if c.id in self.remarks
        )
        assert len({c.text for c in said}) == len(said)
        assert len({row.title for row in rows.values()}) == len(rows)

    @invariant()
    def nothing_hidden_is_shown(self):
        for path in ("/ai/inbox", "/ai/audit/export.csv"):
            assert "secret" not in self.team.person("member").get(path).text

    def teardown(self):
        for path in ("/ai/inbox?state=applied", "/ai/audit", "/projects/WEB"):
            assert "secret" not in self.team.person("member").get(path).text


def test_no_edit_is_lost_nothing_hidden_is_shown_and_nothing_applies_twice(team):
    Workday.server = team.server
    # Shrinking would replay whole workdays hundreds of times; a failure prints its steps anyway.
    quick = settings(max_examples=20, stateful_step_count=40, phases=[Phase.generate])
    run_state_machine_as_test(Workday, settings=quick)
    assert all(Workday.happened[what] for what in ("approval", "undo", "rewind")), Workday.happened
