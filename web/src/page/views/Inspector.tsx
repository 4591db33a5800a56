/** One step as the model met it: the schemas, the prompt, and each token that came out. */

import { type Signal, useSignal } from "@preact/signals";
import type { ModelInfo } from "../../runtime/api";
import type { Chat } from "../state/chat";
import { script } from "../text/script";
import type { Step, Turn } from "../work/format";
import { download } from "./controls";
import { Schemas } from "./Schemas";
import { Switches } from "./Switches";
import { Tokens } from "./Tokens";
import { inspected } from "./view";

export function Inspector({ chat, model }: { chat: Chat; model: ModelInfo }) {
  const turns = chat.saved.turns.value;
  const turn = turns.find((turn) => turn === inspected.value) ?? turns.at(-1);
  return (
    <div class="panel-body">
      <details class="fold">
        <summary>Switches for the next run</summary>
        <Switches app={chat.app} />
      </details>
      {turn ? (
        <TurnSteps key={turn} turn={turn} chat={chat} model={model} />
      ) : (
        <section>
          <h3>What the model is told</h3>
          <p class="note">
            It never sees the Python, only what these schemas say. Send a message, and its exact prompt and
            every token of its reply appear here.
          </p>
          <Schemas schemas={chat.app.described.value.tools.map((tool) => JSON.stringify(tool.function))} />
        </section>
      )}
    </div>
  );
}

function TurnSteps({ turn, chat, model }: { turn: Signal<Turn>; chat: Chat; model: ModelInfo }) {
  const { run, withoutTools } = turn.value;
  const steps = [...run.steps, ...(withoutTools?.steps ?? [])];
  const chosen = useSignal(0);
  const step = steps[chosen.value];
  if (!step) return <p class="note">The model has not replied to this message.</p>;
  const python = () => script(turn.value, chat.saved.memory.value, chat.app.original.value, model);
  return (
    <>
      <div class="actions">
        <fieldset class="segments" aria-label="Step">
          {steps.map((_, index) => (
            <button
              key={index}
              type="button"
              aria-pressed={index === chosen.value}
              onClick={() => (chosen.value = index)}
            >
              {index < run.steps.length ? `Step ${index + 1}` : "No tools"}
            </button>
          ))}
        </fieldset>
        <CopyAsPython python={python} />
      </div>
      <Cost step={step} />
      <Tokens key={chosen.value} tokens={step.tokens} />
      {step.prompt.length > 0 && <Prompt spans={step.prompt} />}
      {step.schemas.length > 0 && (
        <section>
          <h3>Tool schemas</h3>
          <Schemas schemas={step.schemas} />
        </section>
      )}
    </>
  );
}

function CopyAsPython({ python }: { python(): string }) {
  const copied = useSignal(false);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(python());
      copied.value = true;
      setTimeout(() => (copied.value = false), 2_000);
    } catch {
      download("repeat.py", python()); // Plain HTTP has no clipboard.
    }
  }
  return (
    <button type="button" class="small end" aria-live="polite" onClick={copy}>
      {copied.value ? "Copied" : "Copy as Python"}
    </button>
  );
}

function Cost({ step: { cost, tokens } }: { step: Step }) {
  const figures = {
    "Prompt tokens": cost?.prompt_tokens,
    Cached: cost?.cached_tokens,
    Written: cost?.completion_tokens ?? tokens.length,
    Passes: cost?.passes,
    Seconds: cost?.seconds.toFixed(1),
  };
  return (
    <dl class="cost">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{figure ?? "–"}</dd>
        </div>
      ))}
    </dl>
  );
}

function Prompt({ spans }: { spans: Step["prompt"] }) {
  return (
    <section>
      <h3>Exact prompt</h3>
      <ul class="legend">
        <li>
          <span class="cached">cached</span> read earlier, so free
        </li>
        <li>
          <span class="control">control</span> from the template
        </li>
      </ul>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it. */}
      <div class="sheet prompt" tabIndex={0}>
        <div>
          {spans.map(({ text, control, cached }, index) => (
            <span key={index} class={`${control ? "control" : ""} ${cached ? "cached" : ""}`}>
              {text}
            </span>
          ))}
        </div>
      </div>
    </section>
  );
}
