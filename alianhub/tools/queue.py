"""The work queue."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents import queue
from alianhub.agents.tool import WriteArguments
from alianhub.storage.query import Row
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import ONE_TASK_UNFILED, WORK, tool
from alianhub.work.inputs import Input, Name
from alianhub.work.projects import find_project


class AsRole(Input):
    role: Annotated[str, Field(max_length=100)] | None = None


class ListArguments(Paged, AsRole):
    project_id: Name | None = None
    limit: Annotated[int, Field(ge=1, le=25)] = 10


class Item(TypedDict):
    itemId: str
    kind: str
    projectId: str
    project: str
    taskId: str
    key: str
    title: str
    why: str
    asked: str
    waitingSince: str
    yours: NotRequired[bool]
    claimedUntil: NotRequired[str]


class Items(More):
    items: list[Item]
    claimMinutes: int


@tool(
    "queue.list",
    "Tasks that people have handed to agents, oldest first, without those that another holds.",
    scope=Scope.TASKS_READ,
    settings=(WORK,),
    toolset="queue",
)
def queue_list(actor: Actor, args: ListArguments) -> Items:
    project_id = find_project(actor, args.project_id).id if args.project_id else None

    def fetch(after: str | None, limit: int) -> list[Row]:
        return queue.waiting_items(actor, project_id, args.role or "", after or "", limit)

    rows, more = page(actor, args, fetch, lambda item: item.id)
    return {
        "items": [_item(actor, row) for row in rows],
        "claimMinutes": queue.CLAIM_MINUTES,
        **more,
    }


def _item(actor: Actor, row: Row) -> Item:
    item: Item = {
        "itemId": row.id,
        "kind": row.kind,
        "projectId": row.project_id,
        "project": row.project_name,
        "taskId": row.task_id,
        "key": row.key,
        "title": row.title,
        "why": "A person handed this task over.",
        "asked": row.asked,
        "waitingSince": actor.local(row.created_at),
    }
    if row.held:
        item["yours"], item["claimedUntil"] = True, actor.local(row.claimed_until)
    return item


class ClaimArguments(WriteArguments, AsRole):
    item_id: Name


class Claimed(TypedDict):
    itemId: str
    claimedUntil: str
    minutes: int


@tool(
    "queue.claim",
    f"Hold one queue item for {queue.CLAIM_MINUTES} minutes; claim it again to keep it. It gives "
    "no extra rights. Agents that share a connection each pass their own role.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="queue",
    rating=ONE_TASK_UNFILED,
)
def queue_claim(actor: Actor, args: ClaimArguments) -> Claimed:
    item, until = queue.claim(actor, args.item_id, args.role or "")
    return {"itemId": item.id, "claimedUntil": actor.local(until), "minutes": queue.CLAIM_MINUTES}


class ReleaseArguments(ClaimArguments):
    finished: bool = False


class Released(TypedDict):
    itemId: str
    released: bool
    finished: bool


@tool(
    "queue.release",
    "Give your queue item back. With finished, it leaves the queue.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="queue",
    rating=ONE_TASK_UNFILED,
)
def queue_release(actor: Actor, args: ReleaseArguments) -> Released:
    item = queue.release(actor, args.item_id, args.role or "", finished=args.finished)
    return {"itemId": item.id, "released": True, "finished": args.finished}
