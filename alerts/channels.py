"""Hands one message to the mail server or to a chat."""

import hashlib
import re
from contextlib import suppress
from email.utils import parseaddr
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend
from django.urls import reverse

from alerts.links import absolute, stop_link
from alerts.models import Message
from alerts.recipients import address_of

TIMEOUT_SECONDS = 10
# Chats differ in how they escape, so what could mention, link or format becomes a full-width look-alike.
_MARKUP = re.compile(r"[<>@*`~|\\]|&(?=#?\w+;)|(?<=\])\(|:(?=//)|(?<![^\W_])_|_(?![^\W_])")
_TO_FULL_WIDTH = 0xFEE0


class Refused(Exception):
    """The mail server will never take this message."""


class Deferred(Exception):
    """The mail server works, but asks for this message later."""


def chats() -> dict[str, str]:
    """The addresses hold secrets, so the database knows each only by its digest."""
    return {hashlib.sha256(url.encode()).hexdigest(): url for url in settings.CHAT_URLS}


def without_markup(text: str) -> str:
    return _MARKUP.sub(lambda found: chr(ord(found[0]) + _TO_FULL_WIDTH), text)


def send_mail(message: Message, user: User) -> None:
    server, stop = settings.MAIL_SERVER, stop_link(user)
    assert server is not None
    footer = (
        f"\n\n-- \nYou asked {settings.SITE_NAME or 'the GPU portal'} for this message.\n"
        f"Choose your alerts: {absolute(reverse('alerts'))}\nStop all messages: {stop}\n"
    )
    domain = parseaddr(server.sender)[1].rpartition("@")[2]
    headers = {
        # It is the same at each attempt, so that a mailbox can drop a copy whose receipt was lost.
        "Message-ID": f"<{message.pk}.{message.created.timestamp():.6f}@{domain}>",
        "List-Unsubscribe": f"<{stop}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        "Auto-Submitted": "auto-generated",
    }
    # A mail program would decode a job's name that looks like an encoded word.
    subject = message.subject.replace("=?", "= ?")
    mail = EmailMessage(subject, message.body + footer, server.sender, [address_of(user)], headers=headers)
    backend = EmailBackend(
        host=server.host,
        port=server.port,
        username=server.username,
        password=server.password,
        use_tls=server.use_tls,
        use_ssl=server.use_ssl,
        timeout=TIMEOUT_SECONDS,
    )
    try:
        backend.open()
        backend.send_messages([mail])
    except (SMTPRecipientsRefused, SMTPDataError) as error:
        code = error.smtp_code if isinstance(error, SMTPDataError) else min(error.recipients.values())[0]
        raise (Refused if code >= 500 else Deferred)(error) from error
    finally:
        with suppress(OSError):  # A server that has taken the message and then hangs up has still taken it.
            backend.close()


def send_chat(message: Message, url: str) -> None:
    from apprise import Apprise, NotifyFormat  # It is slow to load, so only a site with chat pays for it.

    if not Apprise(url).notify(message.body, message.subject, body_format=NotifyFormat.TEXT):
        raise OSError("the chat service did not accept the message")
