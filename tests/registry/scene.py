"""Things to call a tool on, and the example call that each tool must have."""

from dataclasses import dataclass, field, fields

from alianhub.work.comments import add_comment
from alianhub.work.docs import NewDoc, create_doc
from alianhub.work.tasks.finding import find_task

MISSING_ID = "0" * 24


@dataclass
class Scene:
    """Ids of things that sit in one place. In `nowhere`, none of them exists."""

    project: str = MISSING_ID
    list: str = MISSING_ID
    task: str = MISSING_ID
    task_key: str = "NONE-1"
    task_title: str = "No such title"
    other_task: str = MISSING_ID
    comment: str = MISSING_ID
    doc: str = MISSING_ID
    proposal: str = MISSING_ID
    # The names, above, of those things that the caller cannot open.
    hidden: set = field(default_factory=set)


def build_scene(team, project, list_id, by):
    task = team.task("Quarterly secret", project.id, list_id, by, description="Secret text")
    other = team.task("Another secret", project.id, list_id, by)
    with team.acting(by) as actor:
        comment = add_comment(actor, task, "Secret remark")
        private = list_id is not None
        doc = create_doc(
            actor, find_task(actor, task.id), NewDoc(title="Secret doc", private=private)
        )
    filed = team.agent(by).call("task_status_set", taskId=other.id, status="Done")
    return Scene(
        project=project.id,
        list=task.list_id,
        task=task.id,
        task_key=task.key,
        task_title=task.title,
        other_task=other.id,
        comment=comment,
        doc=doc,
        proposal=filed["proposalId"],
    )


def without_hidden(scene):
    """The same scene, with something that does not exist in place of each hidden thing."""
    nowhere = Scene()
    names = (f.name for f in fields(Scene))
    return Scene(**{n: getattr(nowhere if n in scene.hidden else scene, n) for n in names})


@dataclass
class Example:
    """`arguments(scene)` makes a call that succeeds, after the (tool, arguments) of `before`."""

    tool: str
    arguments: object
    before: object = lambda scene: ()


EXAMPLES = []


def example(tool, arguments, **options):
    EXAMPLES.append(Example(tool, arguments, **options))
