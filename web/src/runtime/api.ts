/**
 * The public types of `tabcall.js`.
 *
 * What comes from Python keeps Python's snake_case. JavaScript rounds integers above 2 ** 53, so
 * arguments, state and output each have a `_json` twin that holds the exact text.
 */

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type JsonObject = { [key: string]: Json };

// The module.

/** What the site holds. It needs neither Python nor the model, so it answers at once. */
export declare function site(): Promise<Site>;
/** Begins loading, and returns at once. Each method waits for the parts that it needs. */
export declare function start(options?: LoadOptions): Tabcall;
/** `start(options).ready`. */
export declare function load(options?: LoadOptions): Promise<Tabcall>;
/** The bytes of this site's model and runtimes that the browser keeps. */
export declare function storedBytes(): Promise<number>;
/** Deletes them. Conversations stay, and a loaded model goes on working. */
export declare function freeStorage(): Promise<void>;

/** What every promise here rejects with. The message names the cause and the cure. */
export interface Failure extends Error {
  /** A Python error's class, such as `AppError` or `ContextOverflow`, or one of these. */
  name: "LoadError" | "Declined" | "SiteUpdated" | "InterpreterLost" | (string & {});
  /** The line of the app file that is at fault. */
  line?: number | undefined;
}

// The site.

export interface Site {
  /** Stays the same from one build of these apps to the next: key stored work by it and the address. */
  id: string;
  /** Whether the apps are tabcall's lessons. */
  demo: boolean;
  model: ModelInfo;
  /** The size of a first visit on WebAssembly. */
  bytes: number;
  apps: App[];
}

export interface ModelInfo {
  name: string;
  precision: string;
  parameters: number;
  /** The most tokens that a prompt and its reply may hold, unless `load` asks for another number. */
  context: number;
  /** Why this is not the default model, where that could not be had. */
  note: string | null;
}

/** An app file. An edited one keeps its `file_name`, and so its local modules and data. */
export interface AppSource {
  file_name: string;
  source: string;
}

export interface App extends AppSource {
  /** The file's name without `.py`. */
  id: string;
  title: string;
  /** Markdown. */
  description: string;
  instructions: string;
  examples: string[];
  compare: boolean;
  /** Only those that the app sets. */
  settings: Settings;
  state_json: string;
  tools: ToolDefinition[];
  /** The names of the tools that wait for approval. */
  needs_approval: string[];
}

export interface ToolDefinition {
  type: "function";
  function: { name: string; description?: string; parameters?: JsonObject };
}

// Loading.

export type Device = "wasm" | "webgpu";

export interface DeviceChoice {
  device: Device;
  /** A sentence for the user: what the model runs on, and why. */
  reason: string;
}

export interface LoadOptions {
  /**
   * A `Device`. The default is `"webgpu"` where there is a GPU that can hold the model, and else `"wasm"`.
   * WebGPU that cannot be had, or that fails, falls back to WebAssembly with a notice.
   */
  device?: string | null | undefined;
  threads?: number | undefined;
  context?: number | undefined;
  onProgress?(progress: Progress): void;
  /** The device has been chosen, which is before any download, or has changed since. */
  onDevice?(choice: DeviceChoice): void;
  onNotice?(notice: Notice): void;
  /** Under `tabcall serve`, an app file was saved. Runs use the new apps from now on. */
  onSite?(site: Site): void;
  /**
   * Asked before a large download off loopback, and after a load that never finished. Answer with
   * the files of a model bundle to read those instead. Without it the download starts unasked.
   */
  confirm?(bytes: number, reason: "large" | "unfinished"): Promise<boolean | File[]>;
  /**
   * Lets the site's service worker make the page work offline and add the headers that threads need,
   * which may reload the page once. For the site's own page: leave it out when you embed.
   */
  serviceWorker?: boolean | undefined;
}

export interface Progress {
  /** `starting` follows the last byte: Python boots and the model is opened. */
  stage: "downloading" | "starting" | "ready";
  loaded: number;
  total: number;
}

/** Something that the user should know, though work goes on. */
export interface Notice {
  kind: "stand-in" | "fell-back" | "one-thread" | "not-stored" | "restarted" | "app-fault";
  message: string;
}

export interface Tabcall {
  /** Resolves to this object once Python and the model are both up. After a failure, `start` again. */
  readonly ready: Promise<Tabcall>;
  /** What the model runs on now. Read it once `ready` has resolved. */
  readonly device: Device;
  readonly threads: number;
  readonly notices: readonly Notice[];
  /** The tools' working folder, as of the latest call. Give `files` to a run to change it. */
  readonly files: Files;
  /** Runs an app file and describes it. It needs only Python. Rejects with an `AppError` and its line. */
  define(app: AppSource, options?: { signal?: AbortSignal }): Promise<App>;
  /** Has the model read an app's instructions and tools ahead of time. Any later request cuts it short. */
  warm(options?: RunOptions): Promise<void>;
  /** A fresh conversation, unless it is given a `history`. Runs that overlap take turns at the model. */
  run(prompt: string | null, options?: RunOptions): Promise<Result>;
  /** The events of `run`, of which the last is the `Result`. Leaving the loop stops the run. */
  stream(prompt: string | null, options?: RunOptions): AsyncIterableIterator<RunEvent>;
  readonly chat: { completions: Completions };
  /** Ends the workers and frees their memory. */
  close(): void;
}

// Running.

/** Contents by relative path, with `/` between names. `null` is a folder. */
export type Files = Readonly<Record<string, Uint8Array | null>>;

export interface Settings {
  /** `auto`, `required`, `none`, or a tool's name. */
  tool_choice?: string;
  after_result?: "auto" | "none";
  parallel_tool_calls?: boolean;
  thinking?: boolean;
  max_tokens?: number | null;
  stop?: string[];
  temperature?: number;
  top_p?: number;
  top_k?: number | null;
  presence_penalty?: number;
  frequency_penalty?: number;
  seed?: number | null;
  grammar?: boolean;
  drafts?: boolean;
  /** Report the prompt, and the alternatives to each token. */
  trace?: boolean;
}

export interface RunOptions extends Settings {
  /** The id of one of the site's apps, an app file, or `null` for no app. The default is the site's first. */
  app?: string | AppSource | null;
  /** Tools written in JavaScript, beside the app's. */
  tools?: JavaScriptTool[];
  instructions?: string;
  max_steps?: number;
  history?: Message[];
  /** An object, or its JSON text. The default is the app's own. */
  state?: JsonObject | string;
  /** Replaces all that the working folder holds, once any earlier run that gave `files` has ended. */
  files?: Files;
  onEvent?(event: RunEvent): void;
  /** Decides on a call that needs approval: yes, no, or other arguments (an object, or its JSON text). */
  approve?(call: ToolCall): Approval | Promise<Approval>;
  /** Stops the run, even inside a tool. The run still resolves, with `finish_reason: "cancelled"`. */
  signal?: AbortSignal;
}

export type Approval = boolean | JsonObject | string;

export interface JavaScriptTool {
  name: string;
  description?: string;
  /** A JSON schema. Arguments are checked against it before `run` sees them. */
  parameters?: JsonObject;
  requires_approval?: boolean;
  final?: boolean;
  /** What it returns or throws goes to the model. Integers too large for a number arrive as `bigint`. */
  // biome-ignore lint/suspicious/noExplicitAny: the schema, not the compiler, knows the arguments.
  run(args: any): unknown;
}

/** A chat message in OpenAI's shape. A call's arguments are JSON text. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  reasoning_content?: string;
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

// Events. Those that `tabcall.events` has too mean the same here.

export type FinishReason =
  "stop" | "tool_calls" | "length" | "repetition" | "max_steps" | "max_retries" | "cancelled";

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
  cached_tokens: number;
  passes: number;
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: JsonObject;
  arguments_json: string;
}

export interface Malformed {
  text: string;
  reason: string;
}

export interface Reply {
  content: string;
  reasoning: string;
  tool_calls: ToolCall[];
  malformed: Malformed[];
}

export interface Span {
  text: string;
  control: boolean;
  cached: boolean;
}

export interface Alternative {
  text: string;
  probability: number;
  allowed: boolean;
}

export interface Token {
  id: number;
  text: string;
  source: "forced" | "drafted" | "chosen";
  control: boolean;
  forward_pass: number;
  alternatives: Alternative[];
  /** Why the question's words, and not the model, decided this token, or "". */
  steered: string;
}

export interface Image {
  /** Base64. */
  data: string;
  media_type: string;
}

export interface ToolResult {
  call: ToolCall;
  status: "ok" | "invalid" | "refused" | "failed";
  content: string;
  images: Image[];
}

export interface Result {
  output: Json;
  output_json: string;
  messages: Message[];
  usage: Usage;
  finish_reason: FinishReason;
  tool_calls: ToolCall[];
  state: JsonObject;
  state_json: string;
}

export type RunEvent =
  | { kind: "Trimmed"; turns: number; results: number }
  | { kind: "Prompted"; spans: Span[]; tools: ToolDefinition[] }
  | { kind: "Prefilled"; done: number; total: number }
  | ({ kind: "Token" } & Token)
  | { kind: "TextDelta"; text: string }
  | { kind: "ReasoningDelta"; text: string }
  | { kind: "CallStarted"; index: number; id: string; name: string }
  | { kind: "ArgumentsDelta"; index: number; text: string }
  | ({ kind: "ToolCall" } & ToolCall)
  | ({ kind: "Malformed" } & Malformed)
  | { kind: "Replied"; reply: Reply; finish_reason: FinishReason; usage: Usage; seconds: number }
  | { kind: "CallRunning"; call: ToolCall }
  | ({ kind: "ToolResult" } & ToolResult)
  /**
   * The result as it would be if the run died now, with a running call marked as of unknown outcome.
   * One comes first, and one after each `Replied`, `CallRunning` and `ToolResult`.
   */
  | ({ kind: "Checkpoint" } & Result)
  /** A tool changed the working folder. */
  | { kind: "FilesChanged"; files: Files }
  | ({ kind: "Result" } & Result);

// OpenAI's chat completions. Calls are handed back, never run.

export interface CompletionRequest {
  messages: object[];
  tools?: object[];
  [option: string]: unknown;
}

export interface Completion {
  id: string;
  object: "chat.completion";
  created: number;
  model: string;
  choices: { index: number; message: Message; finish_reason: string }[];
  usage: CompletionUsage;
}

export interface CompletionChunk {
  id: string;
  object: "chat.completion.chunk";
  created: number;
  model: string;
  choices: { index: number; delta: JsonObject; finish_reason: string | null }[];
  usage?: CompletionUsage;
}

export interface CompletionUsage {
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
  prompt_tokens_details: { cached_tokens: number };
}

/** An aborted request rejects with its signal's reason. */
export interface Completions {
  create(
    request: CompletionRequest & { stream: true },
    options?: { signal?: AbortSignal },
  ): Promise<AsyncIterableIterator<CompletionChunk>>;
  create(request: CompletionRequest, options?: { signal?: AbortSignal }): Promise<Completion>;
}
