"""The address and the key of an LLM's server, and how they are kept out of whatever is shown."""

import base64
import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from sensegrow.bootstrap.core.errors import InputError

_EXAMPLE = "such as http://localhost:8000/v1"
_SECRET_PART = 8  # characters; a server may echo a key with its middle masked or its end cut off
_HIDDEN = "[hidden]"


@dataclass(frozen=True)
class Endpoint:
    """Where requests go. Only `address` may be shown."""

    address: str  # the base URL, without credentials or a query
    authorization: str = field(default="", repr=False)  # the header's value; empty if there is no key
    query: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @property
    def is_loopback(self) -> bool:
        return bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1", urlsplit(self.address).hostname or ""))

    def redacted(self, text: str) -> str:
        """Hide each word of a server's text that holds a secret, or a long part of one."""
        parts = [
            secret[start : start + _SECRET_PART]
            for secret in self.secrets
            for start in range(max(len(secret) - _SECRET_PART, 0) + 1)
        ]
        for part in parts:
            if part in text:
                # A short key such as "x" is a placeholder, which ordinary words may contain.
                around = r"[\w*+/=-]*" if len(part) == _SECRET_PART else r"\b"
                text = re.sub(around + re.escape(part) + around, _HIDDEN, text)
        return text


def _api_key() -> str:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("$OPENAI_API_KEY has a character that no key has, such as a line break; set it again")
    return key


def find_endpoint(url: str | None) -> Endpoint:
    """Return the endpoint at `url`, or else at $OPENAI_BASE_URL, with the key in $OPENAI_API_KEY if there is one."""
    origin = "$OPENAI_BASE_URL" if url is None else "--llm-url"
    if url is None:
        url = os.environ.get("OPENAI_BASE_URL", "")
    if not url.strip():
        raise InputError(
            f"--llm needs the address of its server, and has no default; give --llm-url, {_EXAMPLE}, "
            "or set $OPENAI_BASE_URL"
        )
    try:
        parts = urlsplit(url.strip())
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or re.search(r"\s", parts.netloc):  # the message does not quote it: it may hold a password
        raise InputError(f"{origin} is no address; give one that starts with http:// or https://, {_EXAMPLE}")

    host = parts.netloc.rpartition("@")[2]
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    query = dict(parse_qsl(parts.query))
    key = _api_key()
    secrets = [key, *query.values()]
    authorization = f"Bearer {key}" if key else ""
    if parts.username or parts.password:
        user = unquote(parts.username or "")
        password = unquote(parts.password or "")
        token = base64.b64encode(f"{user}:{password}".encode()).decode()
        authorization = f"Basic {token}"
        secrets += [password or user, token]
    return Endpoint(f"{parts.scheme}://{host}{path}", authorization, query, tuple(filter(None, secrets)))
