"""Telling people how a night went: a GitHub step summary, and a Slack-compatible webhook."""

import html
import json
import os
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from voirdire.errors import InputError
from voirdire.reports import provenance
from voirdire.reports.escaping import printable
from voirdire.reports.files import overview
from voirdire.wording import quoted
from voirdire.workflows.run.conclude import Outcome


class _Stays(HTTPRedirectHandler):
    """Nothing is contacted but the webhook that was chosen."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def add_step_summary(outcomes: Mapping[str, Outcome]) -> None:
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(file).open("a", encoding="utf-8") as summary:
            summary.writelines(overview(outcome) for outcome in outcomes.values())


def webhook_url(variable: str) -> str:
    """Whoever has the URL can post, so it lives in the environment and is never shown."""
    url = os.environ.get(variable, "").strip()
    if not (
        url.startswith(("http://", "https://")) and url.isprintable() and urlsplit(url).hostname
    ):
        raise InputError(
            "`--webhook-env` takes the name of a variable that holds the webhook's URL."
        )
    return url


def post(url: str, outcomes: Mapping[str, Outcome]) -> str | None:
    """Returns a note if it failed. That changes nothing about the night."""
    lines = []
    for model, outcome in outcomes.items():
        headline, detail = outcome.verdict
        lines.append(
            f"*{headline}* {quoted(model)}: {detail} {provenance.why_stopped(outcome) or ''}"
        )
        if outcome.facts["status"] == "regression":
            lines += [f"• {c.title}. {c.message}" for c in outcome.checks if c.status == "fail"]
    # Slack reads mentions and links from angle brackets.
    text = html.escape(printable("\n".join(line.strip() for line in lines)), quote=False)
    body = {"text": text, "unfurl_links": False, "unfurl_media": False}
    # Through the standard library, which logs no URL.
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    try:
        with build_opener(_Stays).open(request, timeout=20):
            return None
    except HTTPError as error:
        return f"The webhook answered with HTTP {error.code}."
    except (OSError, ValueError, HTTPException) as error:
        return f"The webhook could not be reached ({type(error).__name__})."
