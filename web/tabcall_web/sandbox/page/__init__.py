"""The Python tool's code in the page, where this package is named `tabcall_sandbox`.

`host` runs beside the core. `guest` and `runner` run inside the sandbox, and `mirror` on both sides.
"""
