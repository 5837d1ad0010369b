"""Whether visitors may change anything on the server."""

import ipaddress
import os

import streamlit as st


def read_only() -> bool:
    """True when served beyond loopback, unless the dashboard was started with --allow-training."""
    if os.environ.get("L1LENS_ALLOW_TRAINING") == "1":
        return False
    address = st.get_option("server.address") or ""  # No address means every interface.
    try:
        return not ipaddress.ip_address(address.strip("[]")).is_loopback
    except ValueError:
        return address.lower() != "localhost"
