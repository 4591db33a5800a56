import pytest

from tabcall.errors import InvalidArguments, ToolDefinitionError
from tabcall.tools import Tool

STYLES = {
    "google": """Brew tea.

    Args:
        leaf: The kind of leaf.
            green: cooler water,
            black: boiling water.
        minutes: How long.

    Returns:
        A cup.

    Raises:
        ValueError: Never.
    """,
    "google-typed": """Brew tea.

    Args:
        leaf (str): The kind of leaf.
            green: cooler water,
            black: boiling water.
        minutes (int, optional): How long.

    Returns: A cup.
    """,
    "numpy": """Brew tea.

    Parameters
    ----------
    leaf : str
        The kind of leaf.
        green: cooler water,
        black: boiling water.
    minutes : int, optional
        How long.

    Returns
    -------
    A cup.
    """,
    "sphinx": """Brew tea.

    :param str leaf: The kind of leaf.
        green: cooler water,
        black: boiling water.
    :param minutes: How long.
    :type minutes: int
    :returns: A cup.
    :rtype: str
    :raises ValueError: Never.
    """,
}


def described_by(docstring):
    def brew(leaf: str, minutes: int = 3):
        pass

    brew.__doc__ = docstring
    function = Tool(brew).definition["function"]
    properties = function["parameters"]["properties"]
    return function["description"], {name: schema.get("description") for name, schema in properties.items()}


@pytest.mark.parametrize("style", STYLES)
def test_every_style_gives_whole_descriptions(style):
    assert described_by(STYLES[style]) == (
        "Brew tea.\n\nReturns: A cup.",
        {"leaf": "The kind of leaf. green: cooler water, black: boiling water.", "minutes": "How long."},
    )


@pytest.mark.parametrize(
    ("docstring", "description"),
    [
        ("Args:\n    leaf: Which.", ""),
        ("Do this:\nArgs:\n    leaf: Which.\n", "Do this:"),
        (
            "Brew.\n\nArgs:\n    leaf: Which.\n\nAsk first.\n\nNote:\n    Hot.",
            "Brew.\n\nAsk first.\n\nNote:\n    Hot.",
        ),
        ("Brew.\n\nArgs:\n    leaf: Which.\n\nExample:\n    >>> brew('green')", "Brew."),
        ("Brew.\n\n:param leaf: Which.\n\nAsk first.", "Brew.\n\nAsk first."),
        (
            "Brew.\n\nParameters\n---\nleaf\n    Which.\n\nReturns\n---\nstr\n    A cup.",
            "Brew.\n\nReturns: str: A cup.",
        ),
    ],
)
def test_prose_around_the_parameters_reaches_the_model(docstring, description):
    assert described_by(docstring) == (description, {"leaf": "Which.", "minutes": None})


def test_a_section_that_cannot_be_read_stays_in_the_description():
    docstring = "Brew.\n\nArgs:\n    leaf - which one"
    assert described_by(docstring)[0] == docstring


def test_choices_become_an_enum_that_is_enforced():
    def temperature(unit: str, also: list[str], spare: str | None = None):
        """Get the temperature.

        Args:
            unit: The unit. (choices: ["celsius", "fahrenheit"])
            also: More readings. (choices: ['wind', 'rain'])
            spare: Another unit. (choices: ["kelvin"])
        """

    tool = Tool(temperature)
    properties = tool.parameters["properties"]
    assert properties["unit"] == {
        "type": "string",
        "enum": ["celsius", "fahrenheit"],
        "description": "The unit.",
    }
    assert properties["also"]["items"]["enum"] == ["wind", "rain"]
    tool.validate({"unit": "celsius", "also": ["rain"], "spare": None})
    with pytest.raises(
        InvalidArguments, match='unit is "kelvin", but must be one of "celsius", "fahrenheit"'
    ):
        tool.validate({"unit": "kelvin", "also": []})


@pytest.mark.parametrize(
    "entries",
    [
        "    - a: One more line: here.\n    - b (int): Two.",
        "    `a`: One more line: here.\n    `b`: Two.",
        "    a: One\n    more line: here.\n    b: Two.",
        "    a: One more line: here.\r\n    b: Two.\r\n",
    ],
)
def test_google_entries_are_read_as_people_type_them(entries):
    def pair(a, b): ...

    pair.__doc__ = f"Pair them.\n\nArgs:\n{entries}"
    properties = Tool(pair).parameters["properties"]
    assert [part["description"] for part in properties.values()] == ["One more line: here.", "Two."]


def test_choices_may_be_json():
    def lamp(on):
        """Switch it.

        Args:
            on: The new state. (choices: [true, false, null])
        """

    assert Tool(lamp).parameters["properties"]["on"]["enum"] == [True, False, None]


def test_unreadable_choices_are_refused():
    with pytest.raises(ToolDefinitionError, match=r"choices \[green, black\]"):
        described_by("Brew.\n\nArgs:\n    leaf: Which. (choices: [green, black])")
