"""Plain-text mail, sent from the outbox."""

import smtplib
import ssl
from base64 import urlsafe_b64encode
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

import orjson
from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from alianhub.jobs.outbox import Payload, job
from alianhub.settings import Settings
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install, signature

TIMEOUT_SECONDS = 20


def queue_mail(db: Transaction, settings: Settings, to: str, subject: str, text: str) -> None:
    """Send after the commit, where a mail server is set."""
    if settings.smtp_url:
        # Made now, so that a mail sent twice after a crash is recognisably the same one.
        message_id = make_msgid(domain=urlsplit(settings.apiurl).hostname)
        mail = orjson.dumps({"to": to, "subject": subject, "text": text, "id": message_id})
        _send.enqueue(db, {"encrypted": _cipher(settings).encrypt(mail).decode()})


def _cipher(settings: Settings) -> MultiFernet:
    """Invitation and reset links let people in, so a copy of the database must not show them."""
    return MultiFernet([Fernet(urlsafe_b64encode(signature(settings, "mail")))])


@job("mail")
def _send(install: Install, payload: Payload) -> None:
    try:
        mail = orjson.loads(_cipher(install.settings).decrypt(payload["encrypted"]))
    except InvalidToken:
        raise ValueError("This mail was queued under another SECRET_KEY.") from None
    message = EmailMessage()
    message["From"] = install.settings.mail_from
    message["To"] = mail["to"]
    message["Subject"] = " ".join(mail["subject"].split())
    message["Date"] = formatdate()
    message["Message-ID"] = mail["id"]
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(mail["text"], cte="quoted-printable")

    server = urlsplit(install.settings.smtp_url or "")
    host, tls = server.hostname or "", ssl.create_default_context()
    smtp = (
        smtplib.SMTP_SSL(host, server.port or 465, timeout=TIMEOUT_SECONDS, context=tls)
        if server.scheme == "smtps"
        else smtplib.SMTP(host, server.port or 587, timeout=TIMEOUT_SECONDS)
    )
    with smtp:
        if server.scheme == "smtp" and host not in ("localhost", "127.0.0.1", "::1"):
            smtp.starttls(context=tls)
        if server.username:
            smtp.login(unquote(server.username), unquote(server.password or ""))
        smtp.send_message(message, to_addrs=[mail["to"]])
