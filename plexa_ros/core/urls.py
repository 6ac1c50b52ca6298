"""Which addresses a model's server or an HTTP body may have."""

from urllib.parse import urlsplit

from plexa_ros.core.errors import ConfigError


def checked_url(url: str) -> str:
    """No message quotes the URL, which may hold a password."""
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or " " in url or not url.isprintable():
        raise ConfigError(
            "this is not a valid URL: write it as http://127.0.0.1:8000 or https://host/v1"
        )
    if parts.query or parts.fragment or "@" in parts.path:
        raise ConfigError("the URL cannot have ? or #, and a / in its password is written %2F")
    return url


def refuse_password(base_url: str) -> None:
    """For an address that was given on a command line."""
    if "@" in base_url:
        raise ConfigError(
            "base_url:= cannot hold a password, because every user of this machine can read a "
            "command line. Put the address in the space file, or use `api_key_env`."
        )
