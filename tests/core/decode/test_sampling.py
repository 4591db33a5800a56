import math
from collections import Counter

import pytest

from support.toy import Babbler, toy_model, write
from tabcall.decode.sampling import Sampler
from tabcall.errors import RequestError
from tabcall.settings import Settings

RANKED = [(token, math.log(share)) for token, share in enumerate([0.5, 0.3, 0.15, 0.05])]


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ({}, [1, 0, 0, 0]),
        ({"temperature": 1}, [0.5, 0.3, 0.15, 0.05]),
        ({"temperature": 0.5}, [0.685, 0.247, 0.062, 0.007]),
        ({"temperature": 1e-9}, [1, 0, 0, 0]),
        ({"temperature": 1, "top_k": 2}, [0.625, 0.375, 0, 0]),
        ({"temperature": 1, "top_p": 0.9}, [0.526, 0.316, 0.158, 0]),
        ({"temperature": 1, "top_p": 0.1}, [1, 0, 0, 0]),
    ],
)
def test_tokens_are_drawn_in_the_right_shares(settings, shares):
    sampler = Sampler(Settings(seed=1, **settings))
    counts = Counter(sampler.pick(RANKED) for _ in range(4000))
    assert [counts[token] / 4000 for token in range(4)] == pytest.approx(shares, abs=0.025)


def test_presence_counts_once_and_frequency_each_time():
    sampler = Sampler(Settings(presence_penalty=1, frequency_penalty=0.25))
    for token in 0, 0, 1:
        sampler.record(token)
    assert sampler.penalise([(0, 3.0), (1, 2.5), (2, 2.0)]) == [(2, 2.0), (0, 1.5), (1, 1.25)]


async def test_the_seed_decides_the_text():
    model = toy_model(Babbler(0))
    first, same, other = [await write(model, temperature=1, seed=seed, max_tokens=12) for seed in (1, 1, 2)]
    assert first.ids == same.ids != other.ids


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"temprature": 1}, "no setting 'temprature'.*temperature"),
        ({"top_p": 0}, "top_p cannot be 0.*greater than 0"),
        ({"temperature": math.nan}, "temperature"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"stop": 5}, "stop"),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    with pytest.raises(RequestError, match=message):
        Settings().override(changes)


def test_openais_way_of_naming_a_tool():
    assert Settings(tool_choice={"type": "function", "function": {"name": "ping"}}).tool_choice == "ping"
