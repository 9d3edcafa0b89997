from alianhub.storage.types import new_id
from alianhub.storage.webhooks import webhook_deliveries
from alianhub.work.inputs import parse
from alianhub.work.webhooks import keeping
from benchmarks import rig
from benchmarks.cases import PAGE_CASES, Case, Samples

_DELIVERIES = 100


def _webhook(samples: Samples) -> str:
    """One with a log. It is switched off, so that it adds nothing to the other cases."""
    if not samples.workspace.select("SELECT id FROM webhooks"):
        with samples.acting("owner") as owner:
            wanted = {"name": "Sample", "url": rig.stand_in("receiver").url, "topics": ["task"]}
            hook_id, _ = keeping.add_webhook(owner, parse(keeping.NewWebhook, wanted))
            keeping.switch_webhook(owner, keeping.find_webhook(owner, hook_id), on=False)
            sent = {"webhook_id": hook_id, "type": "task.updated", "state": "delivered"}
            for _ in range(_DELIVERIES):
                row = sent | {"event_id": new_id(), "body": "{}"}
                owner.db.run(webhook_deliveries.insert().values(row))
    return f"/settings/webhooks/{samples.any('SELECT id FROM webhooks')}"


PAGE_CASES += [Case("Webhooks", lambda s: "/settings/webhooks"), Case("A webhook", _webhook)]
