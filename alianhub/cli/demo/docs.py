"""Sample docs: a small tree, a version, a thread and a private note."""

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.storage.query import Row
from alianhub.work.docs.changing import DocEdits, NewDoc, Place, add_doc, update_doc
from alianhub.work.docs.comments import add_comment, assign_thread, find_thread
from alianhub.work.docs.finding import find_doc

_HANDBOOK = """\
Every piece of work has a task, and every task has one owner.

## Each week

- **Monday:** we plan the week.
- **Friday:** we write the status report and hand in our time."""
_LAUNCH = """\
The new site goes live once every old address redirects.

## On the day

| When | What | Who |
|---|---|---|
| 09:00 | Freeze the old site | Sample Member |
| 10:00 | Switch the domain | Sample Owner |"""
_WAY_BACK = "\n\n## If it goes wrong\n\nPoint the domain back, then tell support."


def add_docs(owner: Actor, member: Actor, project: Row, task: Row) -> None:
    with journal.recording(owner, "demo"):
        add_doc(owner, Place(), NewDoc(title="How we work", text=_HANDBOOK))
        launch = add_doc(owner, Place(project), NewDoc(title="Launch plan", text=_LAUNCH))
    with journal.recording(member, "demo"):
        doc = find_doc(member, launch)
        update_doc(member, doc, DocEdits(text=_LAUNCH + _WAY_BACK))
        checks = NewDoc(title="Checks after launch", text="1. Open ten old links.\n2. Send a form.")
        add_doc(member, Place(project, task, doc), checks)
    with journal.recording(member, "demo"):
        notes = NewDoc(title="Ideas for later", text="- A search on the blog", private=True)
        add_doc(member, Place(project), notes)
    with journal.recording(owner, "demo"):
        asked = add_comment(owner, doc, "How long does pointing the domain back take?")
        thread = find_thread(owner, doc, asked)
        assign_thread(owner, thread, member.user_id)
    with journal.recording(member, "demo"):
        add_comment(member, doc, "About five minutes. I will try it on Thursday.", thread)
