"""With several tools the model has to choose, and all that it knows of each is a **schema**. tabcall writes
the schemas from the functions' type hints and docstrings, so a docstring here is part of the prompt.

Sometimes the right choice is no tool at all. Ask something that has nothing to do with the weather, and see
whether the model resists.

The readings are **sample data** for five cities, not today's weather.
"""

from typing import Literal, NamedTuple

from tabcall import App, ModelRetry


class Reading(NamedTuple):
    celsius: int
    wind_kmh: int


SAMPLES = {
    "Cairo": Reading(31, 14),
    "London": Reading(12, 23),
    "New York": Reading(17, 19),
    "Paris": Reading(22, 6),
    "Tokyo": Reading(26, 11),
}


def _reading(location: str) -> Reading:
    city = location.partition(",")[0].strip().title()
    if city not in SAMPLES:
        raise ModelRetry(f"There is no sample data for {location}, only for {', '.join(SAMPLES)}.")
    return SAMPLES[city]


def get_temperature(location: str, unit: Literal["celsius", "fahrenheit"] = "celsius") -> str:
    """Get the temperature in a city.

    Args:
        location: The city's name.
    """
    celsius = _reading(location).celsius
    degrees = celsius if unit == "celsius" else round(celsius * 9 / 5 + 32)
    return f"{degrees} degrees {unit} (sample data)"


def get_wind_speed(location: str) -> str:
    """Get the wind speed in a city.

    Args:
        location: The city's name.
    """
    return f"{_reading(location).wind_kmh} km/h (sample data)"


app = App(
    tools=[get_temperature, get_wind_speed],
    title="Choosing a tool, or none",
    examples=["What's the temperature in Paris?", "What's the wind speed in Tokyo?", "Who wrote Hamlet?"],
)
