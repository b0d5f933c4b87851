"""The OAuth providers: where each sends a browser, and what it gives for a code."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet, OctKey

from rag.access.people import Identity
from rag.core.config.platforms import OAuthClient
from rag.core.config.settings import Settings
from rag.core.errors import PlatformError

_PUBLIC_KEY_ALGORITHMS = [
    f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)
]
_LEEWAY_SECONDS = 120


@dataclass(frozen=True)
class Flow:
    """One trip to a provider and back, with the random values that tie its steps together."""

    redirect_uri: str
    state: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    nonce: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    verifier: str = field(default_factory=lambda: secrets.token_urlsafe(48))


@dataclass(frozen=True)
class Provider(ABC):
    """Plain OAuth 2. Whatever goes wrong with a provider is a PlatformError."""

    label: str
    client: OAuthClient
    scope: str
    timeout: float

    @abstractmethod
    def endpoints(self) -> tuple[str, str]:
        """Return the addresses of its dialog and of its tokens."""

    def dialog(self, flow: Flow) -> str:
        """Return where to send the browser."""
        with self._session(flow) as session:
            url, _ = session.create_authorization_url(self.endpoints()[0], flow.state)
        return str(url)

    def access_token(self, flow: Flow, code: str) -> str:
        """Exchange a code."""
        with self._session(flow) as session:
            token = session.fetch_token(self.endpoints()[1], code=code)
            return str(token.get("data", [token])[0]["access_token"])  # Instagram has both shapes

    @contextmanager
    def _session(self, flow: Flow, method: Any = "client_secret_post") -> Iterator[OAuth2Client]:
        try:
            with OAuth2Client(
                self.client.client_id,
                self.client.client_secret.get_secret_value(),
                token_endpoint_auth_method=method,
                scope=self.scope,
                redirect_uri=flow.redirect_uri,
                code_challenge_method="S256",
                timeout=self.timeout,
            ) as session:
                yield session
        except httpx2.TransportError:
            raise PlatformError(f"{self.label} could not be reached. Try again.") from None
        except JoseError as error:
            raise PlatformError(f"{self.label}'s ID token is not valid: {error.error}.") from None
        except (AuthlibBaseError, httpx2.HTTPError, ValueError, LookupError, TypeError):
            raise PlatformError(
                f"{self.label} refused, or its reply could not be read. Try again, or have the "
                f"operator check its settings, and that it knows the address {flow.redirect_uri}"
            ) from None


class SignInProvider(Provider):
    """One that says who someone is."""

    @abstractmethod
    def identity(self, flow: Flow, code: str) -> Identity:
        """Exchange a code for who signed in."""


@dataclass(frozen=True)
class OpenIdProvider(SignInProvider):
    """OpenID Connect with PKCE. LINE `signs_with_secret`, whatever its discovery document says."""

    issuer: str
    signs_with_secret: bool = False

    def endpoints(self) -> tuple[str, str]:
        """Return those that its discovery document names."""
        return self._discovered["authorization_endpoint"], self._discovered["token_endpoint"]

    def dialog(self, flow: Flow) -> str:
        """Return where to send the browser."""
        with self._session(flow) as session:
            url, _ = session.create_authorization_url(
                self.endpoints()[0], flow.state, flow.verifier, nonce=flow.nonce
            )
        return str(url)

    def identity(self, flow: Flow, code: str) -> Identity:
        """Check the ID token's signature, issuer, audience, nonce and time."""
        methods = self._discovered.get("token_endpoint_auth_methods_supported", ())
        is_posted = self.signs_with_secret or "client_secret_post" in methods
        with self._session(flow, f"client_secret_{'post' if is_posted else 'basic'}") as session:
            token = session.fetch_token(self.endpoints()[1], code=code, code_verifier=flow.verifier)
            signed, client_id = self._decoded(token["id_token"]), self.client.client_id
            claims = CodeIDToken(
                signed.claims,
                signed.header,
                {
                    "iss": {"essential": True, "value": self._discovered["issuer"]},
                    "aud": {"essential": True, "value": client_id},
                },
                {
                    "nonce": flow.nonce,
                    "client_id": client_id,
                    "access_token": token["access_token"],
                },
            )
            claims.validate(leeway=_LEEWAY_SECONDS)
        # An admin goes by the address in choosing whom to let in.
        email = claims.get("email", "") if claims.get("email_verified", True) is True else ""
        name = claims.get("name") or claims.get("preferred_username") or email or claims["sub"]
        return Identity(self.label, self.issuer, str(claims["sub"]), str(name), str(email))

    def _decoded(self, id_token: str) -> jwt.Token:
        if self.signs_with_secret:
            secret = OctKey.import_key(self.client.client_secret.get_secret_value())
            return jwt.decode(id_token, secret, ["HS256"])
        keys = KeySet.import_key_set(self._fetched(self._discovered["jwks_uri"]))
        return jwt.decode(id_token, keys, _PUBLIC_KEY_ALGORITHMS)

    @cached_property
    def _discovered(self) -> dict[str, Any]:
        found = dict(self._fetched(f"{self.issuer}/.well-known/openid-configuration"))
        if str(found["issuer"]).rstrip("/") != self.issuer:
            raise PlatformError(
                f"{self.label} says that its issuer is {found['issuer']}. Set that."
            )
        return found

    def _fetched(self, url: str) -> Any:
        return httpx2.get(url, timeout=self.timeout).raise_for_status().json()


@dataclass(frozen=True)
class FacebookProvider(SignInProvider):
    """Facebook Login, which has no ID token on the web."""

    dialogs: str
    api: str

    def endpoints(self) -> tuple[str, str]:
        """Return those of the Graph API's version."""
        return f"{self.dialogs}/dialog/oauth", f"{self.api}/oauth/access_token"

    def identity(self, flow: Flow, code: str) -> Identity:
        """Ask /me. Its id holds only for this app."""
        with self._session(flow) as session:
            session.fetch_token(self.endpoints()[1], code=code)
            reply = session.get(f"{self.api}/me", params={"fields": "id,name,email"})
            me, issuer = reply.raise_for_status().json(), f"facebook {self.client.client_id}"
            return Identity(self.label, issuer, me["id"], me.get("name", ""), me.get("email", ""))


@dataclass(frozen=True)
class InstagramProvider(Provider):
    """Business Login, which connects an account and signs nobody in."""

    dialogs: str
    api: str

    def endpoints(self) -> tuple[str, str]:
        """Return its two, which stand on different hosts."""
        return f"{self.dialogs}/oauth/authorize", f"{self.api}/oauth/access_token"


def sign_in_providers(settings: Settings) -> dict[str, SignInProvider]:
    """Return those that are set up, by the name in their addresses."""
    google, line, other = settings.google, settings.line, settings.openid
    scope, timeout = "openid profile email", settings.channels.timeout
    known: dict[str, SignInProvider] = {
        "google": OpenIdProvider("Google", google, scope, timeout, google.issuer),
        "line": OpenIdProvider("LINE", line, "openid profile", timeout, line.issuer, True),
        "facebook": _facebook(settings, "public_profile,email"),
        "openid": OpenIdProvider(other.name, other, scope, timeout, other.issuer),
    }
    return {name: known[name] for name in settings.sign_in_names()}


def account_providers(settings: Settings) -> dict[str, Provider]:
    """Return those that are set up to connect a channel, by its platform."""
    own, scope = settings.instagram, "instagram_business_basic,instagram_business_manage_messages"
    known: dict[str, Provider] = {
        "facebook": _facebook(settings, "pages_show_list,pages_messaging,pages_manage_metadata"),
        "instagram": InstagramProvider(
            "Instagram", own, scope, settings.channels.timeout, own.dialog, own.token_api
        ),
    }
    return {name: each for name, each in known.items() if each.client.client_id}


def _facebook(settings: Settings, scope: str) -> FacebookProvider:
    own = settings.facebook
    dialogs, api = (f"{each}/{own.version}" for each in (own.dialog, own.api))
    return FacebookProvider("Facebook", own, scope, settings.channels.timeout, dialogs, api)
