/** One question, and all that the model and the tools made of it. */

import type { Signal } from "@preact/signals";
import type { Chat } from "../state/chat";
import { counted } from "../text/units";
import type { Run, Step, Turn } from "../work/format";
import { CallCard } from "./CallCard";
import { Icon, LongText } from "./controls";
import { Markdown } from "./Markdown";
import { inspected, show } from "./view";

const ENDINGS: Record<Run["ending"], string> = {
  stop: "",
  error: "",
  cancelled: "Stopped.",
  unfinished: "This run was interrupted, unless it is still going in another tab. Nothing is run again.",
  tool_calls: "This tool has no function to run, so the run ends with the call.",
  length: "The reply reached its length limit.",
  repetition: "The model began to repeat itself, and was stopped.",
  max_steps: "The model was still calling tools when it ran out of steps.",
  max_retries: "The model's calls kept going wrong, so the run was ended.",
};

export function TurnView({ turn, chat, live }: { turn: Signal<Turn>; chat: Chat; live: boolean }) {
  const { prompt, run, withoutTools } = turn.value;
  const main = <RunView run={run} chat={chat} live={live} />;
  const inspect = () => {
    inspected.value = turn;
    show("inspector");
  };
  return (
    <article class="turn">
      <LongText class="question" text={prompt} />
      {withoutTools ? (
        <div class="comparison">
          <div>
            <h2>Without tools</h2>
            {live && run.ending === "unfinished" ? (
              <p class="note">Up next.</p>
            ) : (
              <RunView run={withoutTools} chat={chat} live={live} />
            )}
          </div>
          <div>
            <h2>With tools</h2>
            {main}
          </div>
        </div>
      ) : (
        main
      )}
      {!live && run.steps.length > 0 && (
        <button type="button" class="quiet small" onClick={inspect}>
          <Icon name="inspect" />
          Inspect {counted(run.steps.length, "step")}
        </button>
      )}
    </article>
  );
}

function RunView({ run, chat, live }: { run: Run; chat: Chat; live: boolean }) {
  const going = live && run.ending === "unfinished";
  const trimmed = run.steps.findLast((step) => step.trimmed)?.trimmed;
  return (
    <div class="run">
      {trimmed && <Trimmed {...trimmed} />}
      {run.steps.map((step, index) => (
        <StepView key={index} step={step} chat={chat} going={going} />
      ))}
      {run.answer && <Markdown text={run.answer} />}
      {going && <Activity run={run} chat={chat} />}
      {!going && ENDINGS[run.ending] && <p class="note">{ENDINGS[run.ending]}</p>}
      {run.error && <LongText class="note error" text={run.error} />}
    </div>
  );
}

function StepView({ step, chat, going }: { step: Step; chat: Chat; going: boolean }) {
  return (
    <>
      {step.reasoning.trim() && (
        <details class="reasoning" open={going && !step.cost}>
          <summary>Thinking</summary>
          <Markdown text={step.reasoning} />
        </details>
      )}
      {step.text.trim() && <Markdown text={step.text} />}
      {step.calls.map((call, index) => (
        <CallCard key={index} call={call} going={going} decide={(approval) => chat.decide(approval)} />
      ))}
    </>
  );
}

function Trimmed({ turns, results }: { turns: number; results: number }) {
  return (
    <p class="note">
      To fit its context, the model {turns > 0 && `does not see the oldest ${counted(turns, "turn")}`}
      {turns > 0 && results > 0 && ", and "}
      {results > 0 && `reads only part of ${counted(results, "result")}`}.
    </p>
  );
}

function Activity({ run, chat }: { run: Run; chat: Chat }) {
  const step = run.steps.at(-1);
  if (step?.calls.some(({ status }) => status === "asking" || status === "running")) return null;
  const reading = chat.reading.value;
  let doing = step?.tokens.length && !step.cost ? "Writing" : "Reading the prompt";
  if (reading) doing += `: ${reading.done} of ${counted(reading.total, "token")}`;
  if (chat.engine.loading.value.stage !== "ready") doing = "Waiting for the model to load";
  return <p class="note activity">{doing}</p>;
}
