/** The object that `start` returns. */

import type * as api from "./api";
import { currentLayout } from "./current";
import { failure } from "./failure";
import type { Job, Jobs } from "./jobs";
import { stringify } from "./json";
import { Loading } from "./loading";
import { orderFor, RunJob } from "./run";
import { begun, streamOf, unlessAborted } from "./streams";

export class Client implements api.Tabcall {
  readonly ready: Promise<api.Tabcall>;
  readonly chat = { completions: { create: this.#complete.bind(this) } as api.Completions };
  readonly #loading: Loading;
  #jobs: Jobs | undefined;
  #warming = new AbortController();

  constructor(options: api.LoadOptions) {
    this.#loading = new Loading(options);
    this.#loading.jobs.then((jobs) => (this.#jobs = jobs)).catch(() => {}); // `ready` reports it.
    this.ready = this.#loading.finished.then(() => this);
  }

  get device(): api.Device {
    return this.#loading.device;
  }

  get threads(): number {
    return this.#loading.threads;
  }

  get notices(): readonly api.Notice[] {
    return this.#loading.notices;
  }

  get files(): api.Files {
    return this.#jobs?.files ?? {};
  }

  define({ file_name, source }: api.AppSource, { signal }: { signal?: AbortSignal } = {}): Promise<api.App> {
    return this.#answer({
      verb: "define",
      request: stringify({ file_name, source }),
      signal,
      inTool: () => true,
    });
  }

  async warm(options: api.RunOptions = {}): Promise<void> {
    this.#warming.abort();
    this.#warming = new AbortController();
    const signal = AbortSignal.any([this.#warming.signal, ...(options.signal ? [options.signal] : [])]);
    const { apps } = await currentLayout();
    await this.perform({ verb: "warm", request: orderFor(null, options, apps), signal });
  }

  async run(prompt: string | null, options: api.RunOptions = {}): Promise<api.Result> {
    this.#warming.abort();
    const { apps } = await currentLayout();
    const job = new RunJob(prompt, options, apps);
    await this.perform(job);
    return job.finish();
  }

  stream(prompt: string | null, options: api.RunOptions = {}): AsyncIterableIterator<api.RunEvent> {
    return streamOf<api.RunEvent>((emit, signal) => {
      const onEvent = (event: api.RunEvent) => {
        emit(event);
        options.onEvent?.(event);
      };
      return this.run(prompt, { ...options, onEvent, signal });
    }, options.signal);
  }

  close(): void {
    this.#loading.cancel(failure("Closed", "This tabcall has been closed. Call `load` again."));
  }

  /** Any job, in JSON text. The native `browser` back end calls this, and nothing else. */
  async perform(job: Job): Promise<void> {
    let jobs: Jobs;
    try {
      jobs = await unlessAborted(this.#loading.jobs, job.signal);
    } catch (error) {
      if (job.signal?.aborted) return;
      throw error;
    }
    await jobs.perform(job);
  }

  /** The one thing that `job` emits. */
  async #answer<T>(job: Job): Promise<T> {
    let answer = "";
    await this.perform({ ...job, emit: (text) => (answer = text) });
    job.signal?.throwIfAborted();
    return JSON.parse(answer);
  }

  async #complete(body: api.CompletionRequest, { signal }: { signal?: AbortSignal } = {}) {
    this.#warming.abort();
    const job = { verb: "complete", request: stringify(body ?? {}), signal } as const;
    if (!body?.stream) return this.#answer<api.Completion>(job);
    const chunks = streamOf<api.CompletionChunk>(async (emit, stopped) => {
      await this.perform({ ...job, signal: stopped, emit: (text) => emit(JSON.parse(text)) });
      signal?.throwIfAborted();
    }, signal);
    return begun(chunks);
  }
}
