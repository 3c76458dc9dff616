"""How people find a room: this machine's addresses, and QR codes."""

from __future__ import annotations

import io
import ipaddress
import socket

import psutil
import segno

_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "tun", "utun", "tailscale", "wg", "bridge")


def network_addresses() -> list[str]:
    """The IPv4 addresses of the interfaces that are up, real ones first. Nothing is sent to find them."""
    states, found = psutil.net_if_stats(), []
    for name, addresses in psutil.net_if_addrs().items():
        for entry in addresses:
            if entry.family == socket.AF_INET and name in states and states[name].isup:
                address = ipaddress.ip_address(entry.address)
                if not address.is_loopback:
                    found.append((name.lower().startswith(_VIRTUAL), address.is_link_local, entry.address))
    return [address for *_, address in sorted(found, key=lambda entry: entry[:2])]


def qr_image(link: str) -> str:
    """As a data URL."""
    return str(segno.make_qr(link).svg_data_uri(light="#fff", border=3, omitsize=True))


def qr_text(link: str) -> str:
    """In block characters, for light ink on a dark ground."""
    out = io.StringIO()
    segno.make_qr(link).terminal(out, border=2, compact=True)
    return out.getvalue()
