/** What the page keeps. The schemas give the types, and check whatever is imported. */

import * as v from "valibot";
import { isObject, parseExact } from "../text/json";

/** Of the database and of exported files alike. */
export const VERSION = 1;

const text = v.string();
const count = v.pipe(v.number(), v.integer(), v.minValue(0));

/** State stays text, because parsing it would round large integers. Null stands for the app's first state. */
const state = v.nullable(
  v.pipe(
    text,
    v.check((json) => isObject(parseExact(json)), "A state is not a JSON object"),
  ),
);

const call = v.object({
  id: text,
  name: text,
  arguments: text,
  edited: v.boolean(),
  status: v.picklist(["writing", "written", "asking", "running", "ok", "invalid", "refused", "failed"]),
  result: text,
  images: v.array(v.object({ data: text, media_type: v.pipe(text, v.regex(/^image\/[\w.+-]+$/)) })),
});

const token = v.object({
  text,
  source: v.picklist(["forced", "drafted", "chosen"]),
  control: v.boolean(),
  forward_pass: count,
  alternatives: v.array(v.object({ text, probability: v.number(), allowed: v.boolean() })),
  steered: text,
});

/** One reply of the model, and what came of its calls. `cost` is there once the reply is whole. */
const step = v.object({
  prompt: v.array(v.object({ text, control: v.boolean(), cached: v.boolean() })),
  schemas: v.array(text),
  trimmed: v.nullable(v.object({ turns: count, results: count })),
  tokens: v.array(token),
  reasoning: text,
  text,
  calls: v.array(call),
  cost: v.nullable(
    v.object({
      prompt_tokens: count,
      cached_tokens: count,
      completion_tokens: count,
      passes: count,
      seconds: v.number(),
    }),
  ),
});

const run = v.object({
  steps: v.array(step),
  /** What a `final` tool returned. */
  answer: text,
  ending: v.picklist([
    "unfinished",
    "error",
    "stop",
    "tool_calls",
    "length",
    "repetition",
    "max_steps",
    "max_retries",
    "cancelled",
  ]),
  error: text,
});

const switches = v.partial(
  v.object({
    tool_choice: text,
    thinking: v.boolean(),
    grammar: v.boolean(),
    drafts: v.boolean(),
    temperature: v.number(),
    seed: v.nullable(v.number()),
  }),
);

export const turn = v.object({
  prompt: text,
  /** All that it takes to repeat the turn. `source` is null for an app that was not edited. */
  given: v.object({ messages: count, state, switches, source: v.nullable(text) }),
  run,
  withoutTools: v.nullable(run),
});

const message = v.object({
  role: v.picklist(["system", "user", "assistant", "tool"]),
  content: v.nullable(text),
  reasoning_content: v.optional(text),
  tool_calls: v.optional(
    v.array(
      v.object({
        id: text,
        type: v.literal("function"),
        function: v.object({ name: text, arguments: text }),
      }),
    ),
  ),
  tool_call_id: v.optional(text),
});

export const summary = v.object({
  id: v.pipe(text, v.regex(/^\w{1,64}$/)),
  app: text,
  title: text,
  updated: v.number(),
  /** Counts saves, so that a tab can tell when another has written first. */
  revision: count,
});

/** What the next run starts from. `attached` names the files of which the model has yet to hear. */
export const memory = v.object({ messages: v.array(message), state, attached: v.array(text) });

export type Call = v.InferOutput<typeof call>;
export type Token = v.InferOutput<typeof token>;
export type Step = v.InferOutput<typeof step>;
export type Run = v.InferOutput<typeof run>;
export type Switches = v.InferOutput<typeof switches>;
export type Turn = v.InferOutput<typeof turn>;
export type Summary = v.InferOutput<typeof summary>;
export type Memory = v.InferOutput<typeof memory>;

export function newId(): string {
  // `randomUUID` is missing on plain HTTP.
  return crypto.getRandomValues(new Uint8Array(8)).toHex();
}
