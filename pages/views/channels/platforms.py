"""A bot's platforms: each one's webhook address, its credentials, and a check of them."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from pages.components.text import note, plain, problem, shown_errors, small
from pages.views.review.common import conclude
from rag.core.channels import PLATFORMS, Bot, ChannelAddress, PlatformName
from rag.serve.host import HOST
from rag.serve.messages.channels import ChannelReply, ChannelRequest, OfMerchant, SaveChannelRequest
from rag.serve.operations import Service

_FIELDS: dict[PlatformName, tuple[str, str, str]] = {  # the secret, the token and the account
    "line": ("Channel secret", "Channel access token", ""),
    "facebook": ("App secret", "Page access token", "Page id"),
    "instagram": ("Instagram app secret", "Access token", "Instagram account id"),
}


def show(service: Service, bot: Bot) -> None:
    """Show a box for each platform."""
    service.require_connectable(ChannelAddress("line", bot.merchant, bot.name))
    if not service.settings.server.public_url:
        note(
            "A platform can reach only a public HTTPS address. Put this server behind one, and "
            "name that as server.public_url in config.toml."
        )
    elif not HOST.needs_login:
        note("This server has a public address and no sign-in. Set server.login.", "warning")
    known = {
        x.channel.address: x for x in service.channels(OfMerchant(merchant=bot.merchant)).channels
    }
    for platform in PLATFORMS:
        address = ChannelAddress(platform, bot.merchant, bot.name)
        with st.container(border=True, key=f"channel_{platform}"), shown_errors():
            _show_platform(service, address, known.get(address))


def _show_platform(service: Service, address: ChannelAddress, found: ChannelReply | None) -> None:
    named, label = ChannelRequest(**address._asdict()), PLATFORMS[address.platform]
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            plain(label, "tl-lead")
            name = found and found.channel.account_name
            small(f"Connected to {name}" if name else "Not checked yet" if found else "Not set up")
        if address.platform != "line" and getattr(service.settings, address.platform).client_id:
            query = urlencode({"merchant": address.merchant, "bot": address.bot})
            st.link_button("Connect an account", f"/oauth/{address.platform}/connect?{query}")
        with st.popover("Enter credentials"):
            _ask_for_credentials(service, named)
        is_checked = bool(found) and st.button("Check", f"check{address}")
        if found:
            with st.popover("Disconnect"):
                plain("Its credentials are deleted, and its customers get no more replies.")
                if st.button("Yes, disconnect", f"remove{address}", type="primary"):
                    service.delete_channel(named)
                    conclude(f"{label} is disconnected.")
    if is_checked:
        channel = service.check_channel(named).channel
        if not channel.problem:
            conclude(f"{label} accepts the token of {channel.account_name}.")
        st.rerun()
    if found:
        _show_webhook(found)


def _show_webhook(found: ChannelReply) -> None:
    if found.channel.problem:
        problem(found.channel.problem)
    if found.collections:
        small(f"Anybody who writes to it can read {' and '.join(found.collections)}.")
    here = urlsplit(st.context.url or "")
    small("Give the platform this webhook address:")
    base = f"{here.scheme}://{here.netloc}" if found.webhook.startswith("/") else ""
    st.code(base + found.webhook, None, wrap_lines=True)
    if found.channel.platform != "line":
        small("And this verify token:")
        st.code(found.channel.verify_token, None)


def _ask_for_credentials(service: Service, named: ChannelRequest) -> None:
    secret, token, account = _FIELDS[named.platform]
    with st.form(f"credentials {named}", clear_on_submit=True, border=False), shown_errors():
        request = SaveChannelRequest(
            **dict(named),
            account=st.text_input(account) if account else "",
            secret=st.text_input(secret, type="password", autocomplete="off"),
            token=st.text_input(token, type="password", autocomplete="off"),
        )
        if st.form_submit_button("Save the credentials", type="primary"):
            service.save_channel(request)
            conclude("Saved, and encrypted. Check asks the platform whether they work.")
