"""Chat, goals and dashboards."""

from tests.registry.scene import example


def counting(s, kind, source):
    return {"goalId": s.goal, "targetId": "Work", "kind": kind, "sourceId": source}


example("chat_channels_list", lambda s: {})
example("chat_messages_list", lambda s: {"channelId": s.channel})
example("chat_messages_list", lambda s: {"taskId": s.task})
example("task_from_message", lambda s: {"messageId": s.message})
example("task_from_message", lambda s: {"messageId": s.comment, "priority": "LOW"})
example("goals_list", lambda s: {})
example("goal_get", lambda s: {"goalId": s.goal})
example("goal_target_set", lambda s: {"goalId": s.goal, "targetId": "Users", "value": 5})
example("goal_target_sources_add", lambda s: counting(s, "list", s.list))
example(
    "goal_target_sources_remove",
    lambda s: counting(s, "task", s.task),
    before=lambda s: [("goal_target_sources_add", counting(s, "task", s.task))],
)
example("dashboard_card_add", lambda s: {"dashboardId": s.dashboard, "card": "at_risk"})
example("dashboard_card_add", lambda s: {"newDashboard": "New", "card": "my_time"})
