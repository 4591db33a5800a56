"""Joins the core to the page. It runs in the Python worker, installed there as `tabcall_worker`."""
