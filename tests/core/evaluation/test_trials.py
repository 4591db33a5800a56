import pytest

from tabcall import App, Tool
from tabcall.errors import ContextOverflow, ModelError
from tabcall.evaluation import (
    Case,
    CaseError,
    Expected,
    Graded,
    Report,
    Share,
    compare,
    read_cases,
    run_case,
)
from tabcall.testing import ScriptedModel, call

ORDER = '{"prompt": "Two cups.", "expected": [{"name": "brew", "arguments": {"cups": 2}}]}'
BROKEN = '<tool_call>{"name": "brew", "arguments": {"cups": }}</tool_call>'


@pytest.fixture
def brewed():
    return []


@pytest.fixture(params=[{}, {"final": True}])
def app(request, brewed):
    def brew(cups: int) -> None:
        """Make tea."""
        brewed.append(cups)

    return App([Tool(brew, **request.param)], instructions="You make tea.", temperature=0.5)


class Failing(ScriptedModel):
    """Raises each of `errors` in turn, and replies where one is None."""

    def __init__(self, errors, replies=()):
        super().__init__(replies)
        self.errors = list(errors)

    def generate(self, request):
        if error := self.errors.pop(0):
            raise error
        return super().generate(request)


async def test_the_model_is_asked_just_what_an_agent_asks_and_no_tool_runs(app, brewed):
    model = ScriptedModel([call("brew", cups=2), "Hm."])
    trial = await run_case(model, read_cases(ORDER, app=app)[0])
    await app.agent(model).run("Two cups.")
    assert model.requests[0] == model.requests[1]
    assert (trial.mistake, trial.calls, brewed) == (None, [call("brew", cups=2)], [])


@pytest.mark.parametrize("reply", [call("brew", cups="many"), call("brew"), call("boil"), BROKEN])
async def test_an_invalid_call_is_one_that_an_agent_keeps_from_its_tool(app, brewed, reply):
    trial = await run_case(ScriptedModel([reply]), read_cases(ORDER, app=app)[0])
    assert (trial.mistake.kind, trial.stopped) == ("invalid", 1)
    await app.agent(ScriptedModel([reply, "Sorry."])).run("Two cups.")
    assert brewed == []


async def test_a_right_call_does_not_excuse_a_broken_one(app):
    reply = f'<tool_call>{{"name": "brew", "arguments": {{"cups": 2}}}}</tool_call>{BROKEN}'
    trial = await run_case(ScriptedModel([reply]), read_cases(ORDER, app=app)[0])
    assert (trial.mistake.kind, trial.calls) == ("invalid", [call("brew", cups=2)])


def case(prompt="Hello.", expected=(), category="all"):
    tools = [{"name": "brew", "parameters": {"type": "object"}}]
    return Case(prompt, category, [{"role": "user", "content": prompt}], tools, list(expected))


@pytest.mark.parametrize(
    "errors",
    [[ContextOverflow("No.")], [ModelError("No."), None, ModelError("No.")]],
    ids=["long", "refused"],
)
async def test_a_case_that_cannot_be_asked_is_a_mistake_though_it_expects_no_call(errors):
    trial = await run_case(Failing(errors, ["Hi."]), case())
    assert (trial.mistake.kind, trial.mistake.detail, trial.replied) == ("error", "No.", False)


async def test_a_model_that_was_busy_is_asked_again():
    trial = await run_case(Failing([ModelError("Busy."), None, None], ["Hi.", "Hello."]), case())
    assert (trial.mistake, trial.content) == (None, "Hello.")


async def test_a_model_that_is_down_gets_no_score():
    with pytest.raises(ModelError, match="Down"):
        await run_case(Failing([ModelError("Down.")] * 2), case())


@pytest.mark.parametrize(
    ("count", "total", "interval"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611)), (20, 20, (0.8389, 1))],
)
def test_the_interval_is_wilsons(count, total, interval):
    assert Share(count, total).interval == pytest.approx(interval, abs=5e-5)


async def report(cases, model):
    return Report({}, [Graded.of(each, await run_case(model, each)) for each in cases])


async def test_a_report_counts_by_category_and_by_kind():
    cases = [
        case(category="talk"),
        case(category="talk"),
        case(expected=[Expected("brew", {})], category="do"),
    ]
    made = await report(cases, ScriptedModel(["Hi.", call("brew"), [call("boil"), call("stew")]]))
    assert {name: part.right for name, part in made.categories.items()} == {
        "do": Share(0, 1),
        "talk": Share(1, 2),
    }
    assert {kind for kind, count in made.mistakes.items() if count} == {"should_not_have_called", "invalid"}
    assert (made.right, made.stopped) == (Share(1, 3), 2)


async def test_two_runs_agree_where_their_calls_do():
    replies = {
        "other words": ("Hi.", "Hello."),
        "other order": ([call("brew", a=1, b=2), call("brew")], [call("brew"), call("brew", b=2, a=1)]),
        "other value": (call("brew", a=1), call("brew", a=True)),
        "gained": ("Hi.", call("brew")),
        "also gained": ("Hi.", BROKEN),
        "lost": (call("brew"), "Hi."),
    }
    cases = [case(name) for name in replies]
    found = compare(
        *[await report(cases, ScriptedModel(side)) for side in zip(*replies.values(), strict=True)]
    )
    assert [ours.id for ours, _ in found.differences] == ["other value", "gained", "also gained", "lost"]
    assert (found.same_calls, found.gained, found.lost) == (Share(2, 6), 2, 1)


async def test_two_failures_are_no_agreement():
    failed = await report([case()], Failing([ContextOverflow("No.")]))
    assert compare(failed, failed).same_calls == Share(0, 1)


async def test_an_earlier_report_is_paired_by_question_and_not_by_place():
    earlier = await report([case("a"), case("b"), case("a")], ScriptedModel(["1", "2", "3"]))
    paired = earlier.narrowed_to([case("b"), case("a"), case("a")])
    assert [result.trial.content for result in paired.results] == ["2", "1", "3"]
    with pytest.raises(CaseError, match="lacks the case b"):
        earlier.narrowed_to([case("b", [Expected("brew", {})])])
