"""The `run_app` fixture. pytest loads this for every project, so tabcall is imported only on use."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tabcall_native.app_testing import AppRunner, Stage

_NEEDS = {"onnx": "onnxruntime", "torch": "torch", "browser": "playwright"}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tabcall")
    group.addoption(
        "--tabcall-backend",
        action="append",
        choices=list(_NEEDS),
        help="run `run_app` tests on this back end only; may be repeated",
    )
    group.addoption("--tabcall-model", help="the model for `run_app` calls that have no script")
    group.addoption("--tabcall-precision", help="its precision on the onnx and browser back ends")
    group.addoption("--tabcall-wheel", action="append", default=[], help="as --wheel of `tabcall build`")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "tabcall_backend" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("tabcall_backend") or _NEEDS
        metafunc.parametrize("tabcall_backend", list(dict.fromkeys(chosen)), indirect=True)


@pytest.fixture
def tabcall_backend(request: pytest.FixtureRequest) -> str:
    """The name of each back end in turn. One that is not installed is skipped, unless it was asked for."""
    name: str = request.param
    if find_spec(_NEEDS[name]) is None:
        stop = pytest.fail if request.config.getoption("tabcall_backend") else pytest.skip
        stop(f"The {name} back end needs {_NEEDS[name]}. Install tabcall with its `{name}` extra.")
    return name


@pytest.fixture(scope="session")
def _tabcall_stage(pytestconfig: pytest.Config) -> Iterator["Stage"]:
    from tabcall_native.app_testing import Stage

    model, precision, wheels = (
        pytestconfig.getoption(f"tabcall_{o}") for o in ("model", "precision", "wheel")
    )
    stage = Stage(model, precision, [pytestconfig.invocation_params.dir / wheel for wheel in wheels])
    yield stage
    stage.close()


@pytest.fixture
def run_app(
    tabcall_backend: str, _tabcall_stage: "Stage", tmp_path_factory: pytest.TempPathFactory
) -> "AppRunner":
    """`run_app(app_file, prompt, script=...)` gives a `Result`. The test runs once on each back end."""
    from tabcall_native.app_testing import AppRunner

    return AppRunner(tabcall_backend, _tabcall_stage, tmp_path_factory.mktemp("tabcall"))
