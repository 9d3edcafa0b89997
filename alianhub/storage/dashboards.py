"""Dashboards and their cards."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CLUSTERED, Id, Model, folded_copy, refers_to, table_of


class Dashboard(Model):
    __tablename__ = "dashboards"
    __table_args__ = CLUSTERED

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces", index=True)
    owner_id: Mapped[str] = refers_to("users")
    name: Mapped[str]
    folded: Mapped[str] = folded_copy("name")
    # With everyone who can open its project or, without one, with the workspace.
    shared: Mapped[bool] = mapped_column(default=False)
    # Its cards show only this project's work.
    project_id: Mapped[str | None] = refers_to("projects")
    trashed_at: Mapped[datetime | None]


class DashboardCard(Model):
    __tablename__ = "dashboard_cards"
    __table_args__ = CLUSTERED

    id: Mapped[Id]
    dashboard_id: Mapped[str] = refers_to("dashboards", index=True)
    kind: Mapped[str]
    period: Mapped[str | None]
    project_id: Mapped[str | None] = refers_to("projects")
    position: Mapped[int]


dashboards = table_of(Dashboard)
dashboard_cards = table_of(DashboardCard)
