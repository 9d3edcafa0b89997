"""Mail that waits in the outbox."""

import socket

from alianhub.storage.outbox import outbox
from tests.support.team import Team
from tests.support.waiting import eventually


def test_waiting_mail_shows_no_link_and_no_address(start_server):
    # Bound and not listening, so the mail stays where it is.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        team = Team(start_server(SMTP_URL=f"smtp://127.0.0.1:{closed.getsockname()[1]}"))
        team.person().submit("/forgot", email=team.emails["member"])
        eventually(lambda: any(row.last_error for row in team.rows(outbox, job="mail")))
    [waiting] = team.rows(outbox, job="mail")
    assert "ConnectionRefusedError" in waiting.last_error
    assert team.server.url not in str(waiting) and team.emails["member"] not in str(waiting)
