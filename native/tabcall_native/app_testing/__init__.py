"""What is behind the `run_app` fixture: one way to run an app file, natively or in a page."""

from tabcall_native.app_testing.runner import AppRunner
from tabcall_native.app_testing.stage import Stage

__all__ = ["AppRunner", "Stage"]
