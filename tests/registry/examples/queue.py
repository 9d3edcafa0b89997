from tests.registry.scene import example

example("queue_list", lambda s: {})
example("queue_claim", lambda s: {"itemId": s.queue_item})
example(
    "queue_release",
    lambda s: {"itemId": s.queue_item, "finished": True},
    before=lambda s: [("queue_claim", {"itemId": s.queue_item})],
)
