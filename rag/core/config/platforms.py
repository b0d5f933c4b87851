"""The settings of the chat platforms and of the providers of sign-in. config.toml explains each."""

from pydantic import Field, SecretStr

from rag.core.config.validation import Address, Listed, SettingsSection


class ChannelSettings(SettingsSection):
    """How customers' messages are taken in, and replies sent."""

    max_body_kb: int = Field(1000, ge=1)
    workers: int = Field(2, ge=1, le=64)
    timeout: float = Field(15, gt=0)
    attempts: int = Field(8, ge=1)
    retry_seconds: float = Field(2, gt=0)


class OAuthClient(SettingsSection):
    """What a provider knows this server by. With no `client_id`, it is never contacted."""

    client_id: str = Field("", coerce_numbers_to_str=True)
    client_secret: SecretStr = SecretStr("")


class OpenIdSettings(OAuthClient):
    """Any provider of OpenID Connect."""

    name: str = "OpenID"
    issuer: Address = ""


class GoogleSettings(OAuthClient):
    """Signing in with Google."""

    issuer: Address = "https://accounts.google.com"


class LineSettings(OAuthClient):
    """LINE Login, and LINE's Messaging API."""

    issuer: Address = "https://access.line.me"
    api: Address = "https://api.line.me"
    data_api: Address = "https://api-data.line.me"
    text_limit: int = Field(5000, ge=100)


class MetaSettings(OAuthClient):
    """What Messenger and Instagram both have."""

    dialog: Address
    api: Address
    version: str = "v26.0"
    text_limit: int
    media_hosts: Listed = ("fbcdn.net", "fbsbx.com", "cdninstagram.com")


class FacebookSettings(MetaSettings):
    """Facebook Login, and Messenger."""

    sign_in: bool = True
    dialog: Address = "https://www.facebook.com"
    api: Address = "https://graph.facebook.com"
    text_limit: int = Field(1999, ge=100)


class InstagramSettings(MetaSettings):
    """Instagram's Business Login, and its messages."""

    dialog: Address = "https://www.instagram.com"
    token_api: Address = "https://api.instagram.com"
    api: Address = "https://graph.instagram.com"
    text_limit: int = Field(1000, ge=100)
