"""`decide`, over every combination of credential, grant, rating, policy and setting."""

from dataclasses import replace
from itertools import product

from alianhub.access.permissions import Scope
from alianhub.agents.decide import Case, ProjectPolicy, Verdict, WorkspacePolicy, decide
from alianhub.agents.tool import Rating, Reach
from alianhub.journal import Effect
from alianhub.tools.registry import TOOLS

TASKS, DOCS = Scope.TASKS_MANAGE, Scope.DOCS_MANAGE
RATINGS = {
    "comment": Rating(Reach.TASK, filed_with=None),
    "update": Rating(Reach.TASK),
    "create": Rating(Reach.PROJECT),
    "doc": Rating(Reach.PROJECT, filed_with=DOCS),
    "move": Rating(Reach.PROJECT, drastic=True),
    "goal": Rating(Reach.WORKSPACE),
    "tag": Rating(Reach.PROJECT, always_waits=True),
}
# What becomes of each with one thing switched on: Applies, Waits or is Refused.
#           a token   an app holding: nothing   tasks:manage   docs:manage
#           ordered as RATINGS: comment, update, create, doc, move, goal, tag
TABLE = {
    "nothing": ("AAAAAAW", "AAAAAAR", "AAAAAAW", "AAAAAAR"),
    "taint": ("AAAAAAW", "AARRRRR", "AAWRWWW", "AARWRRR"),
    "v2": ("AAAAWWW", "AAAARRR", "AAAAWWW", "AAAARRR"),
    "propose_all": ("WWWWWWW", "RRRRRRR", "RWWRWWW", "RRRWRRR"),
    "brake": ("WWWWWWW", "RRRRRRR", "RWWRWWW", "RRRWRRR"),
    "widens": ("WWWWWWW", "RRRRRRR", "RWWRWWW", "RRRWRRR"),
    "close, approval": ("WWWWWWW", "RRRRRRR", "RWWRWWW", "RRRWRRR"),
    "close, never": ("RRRRRRR",) * 4,
    "close, checked first": ("RRRRRRR",) * 4,
    "close, no tasks:manage": ("RRRRRRR",) * 4,
    "paused": ("RRRRRRR",) * 4,
}
# A standing approval lifts only these holds, and not on a goal or a tag.
LIFTABLE = {"nothing", "taint", "v2", "propose_all"}
VERDICTS = {"A": Verdict.APPLY, "W": Verdict.WAIT, "R": Verdict.REFUSE}
YES_NO = (False, True)
POLICIES = [
    ProjectPolicy(*values)
    for values in product(
        ("yes", "approval", "never"), ("single_task", "propose_all"), YES_NO, YES_NO
    )
]
EFFECTS = [frozenset(e) for e in ([], [Effect.CLOSES], [Effect.WIDENS_ACCESS], list(Effect))]


def every_case(project_sets):
    for kind, grants, app, taint, v2, effects, projects, paused, check, standing in product(
        RATINGS,
        ([], [TASKS], [DOCS], [TASKS, DOCS]),
        *[YES_NO] * 3,
        EFFECTS,
        project_sets,
        *[YES_NO] * 3,
    ):
        workspace = WorkspacePolicy(paused, check)
        facts = (frozenset(grants), app, taint, v2, effects, projects, workspace)
        yield kind, Case(RATINGS[kind], *facts, standing=standing)


def expected(kind, case):
    """The strictest of the table's rows that apply."""
    closes, done = Effect.CLOSES in case.effects, {p.agents_done for p in case.projects}
    applies = {
        "nothing": True,
        "taint": case.taint_routing,
        "v2": case.holds_drastic,
        "propose_all": any(p.agents_mode == "propose_all" for p in case.projects),
        "brake": any(p.braking for p in case.projects),
        "widens": Effect.WIDENS_ACCESS in case.effects,
        "close, approval": closes and "approval" in done,
        "close, never": closes and "never" in done,
        "close, checked first": closes and case.workspace.check_before_done,
        "close, no tasks:manage": closes and TASKS not in case.scopes,
        "paused": case.workspace.agents_paused or any(p.agents_paused for p in case.projects),
    }
    rows = [row for row, on in applies.items() if on]
    held = [1, *(column for column, grant in ((2, TASKS), (3, DOCS)) if grant in case.scopes)]
    position = list(RATINGS).index(kind)
    verdict = min(
        max(VERDICTS[TABLE[row][column][position]] for row in rows)
        for column in (held if case.is_app else [0])
    )
    ordinary = kind not in ("goal", "tag") and not closes and len(case.projects) == 1
    lifted = case.standing and ordinary and LIFTABLE.issuperset(rows)
    return Verdict.APPLY if verdict is Verdict.WAIT and lifted else verdict


def test_decide_agrees_with_the_table():
    lenient = POLICIES[0]
    sets = (
        [(p,) for p in POLICIES] + [(lenient, p) for p in POLICIES[::2]] + [(POLICIES[-1], lenient)]
    )
    for kind, case in every_case(sets):
        decision = decide(case)
        assert decision.verdict is expected(kind, case), (kind, case)
        assert decision.why or decision.verdict is Verdict.APPLY


def one_step_stricter(case):
    [project] = case.projects
    stricter_done = {"yes": "approval"}.get(project.agents_done, "never")
    for step in ({"agents_done": stricter_done}, {"agents_mode": "propose_all"}, {"braking": True}):
        yield replace(case, projects=(project._replace(**step),))
    yield replace(case, projects=(project._replace(agents_paused=True),))
    yield replace(case, projects=(project, POLICIES[0]))
    for switch in WorkspacePolicy._fields:
        yield replace(case, workspace=case.workspace._replace(**{switch: True}))
    for step in (
        {"taint_routing": True},
        {"holds_drastic": True},
        {"is_app": True},
        {"standing": False},
    ):
        yield replace(case, **step)
    for grant in case.scopes:
        yield replace(case, scopes=case.scopes - {grant})


def test_a_stricter_setting_never_lets_more_through():
    for _kind, case in every_case([(p,) for p in POLICIES if not p.agents_paused]):
        if (
            verdict := decide(case).verdict
        ) is not Verdict.APPLY and not case.workspace.agents_paused:
            assert min(decide(other).verdict for other in one_step_stricter(case)) >= verdict, case


def test_the_tools_carry_the_ratings_of_the_table(team):
    named = {
        "comment": "task_comment task_link timelog_start timelog_stop",
        "update": "task_update task_assign task_status_set subtask_create",
        "create": "task_create task_archive task_restore task_relation_add list_create",
        "move": "task_move",
        "tag": "tag_create",
    }
    for kind, names in named.items():
        assert {TOOLS[name].rating for name in names.split()} == {RATINGS[kind]}, kind
