"""Confirm: run probes on this machine's GPU, or read a report that was made elsewhere."""
