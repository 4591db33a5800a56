/** Hands jobs to Python, stops them, and replaces a worker that is gone. */

import type { Files, Notice } from "./api";
import { failure } from "./failure";
import type { Layout } from "./layout";
import type { Setup, Supervisor, Verb } from "./protocol";
import { unlessAborted } from "./streams";
import { ModelProcess, PythonProcess } from "./workers";

/** How long Python has to end a stopped job before it is replaced. A busy core gets longer than a tool. */
const PATIENCE_MS = { tool: 2000, core: 10_000 };
const INTERRUPT_EVERY_MS = 100;

export interface Job {
  verb: Verb;
  /** JSON text, as is all that the handlers get and give. */
  request: string;
  signal?: AbortSignal | undefined;
  files?: Files | undefined;
  emit?(event: string): void;
  filesChanged?(files: Files): void;
  ask?(question: "approve" | "tool", call: string): Promise<string>;
  /** Whether the job is in code that the app's author wrote. */
  inTool?(): boolean;
}

export interface Observer extends Pick<Supervisor, "downloaded" | "notStored"> {
  notice(notice: Notice): void;
  gpuFailed(cause: string): void;
}

export class Jobs {
  /** The working folder, which outlives any one Python. */
  files: Files = {};
  #model: ModelProcess | undefined;
  #python: PythonProcess | undefined;
  #closedBy: Error | undefined;
  #lastId = 0;
  #folderFree: Promise<unknown> = Promise.resolve();
  readonly #running = new Map<number, Job>();

  constructor(
    private setup: Setup,
    private readonly threads: number,
    private readonly observer: Observer,
  ) {}

  /** The current Python, or a new one if that is gone. */
  python(): PythonProcess {
    if (this.#closedBy) throw this.#closedBy;
    if (this.#python && !this.#python.ended.aborted) return this.#python;
    const { downloaded, notStored } = this.observer;
    if (!this.#model || this.#model.ended.aborted) {
      if (this.#model) this.#gpuFailed("its worker ended");
      const gpuFailed = (cause: string) => this.#gpuFailed(cause);
      this.#model = new ModelProcess(this.setup, this.threads, { downloaded, notStored, gpuFailed });
    }
    const python = new PythonProcess(this.setup, this.#model, {
      downloaded,
      notStored,
      emit: (id, event) => this.#running.get(id)?.emit?.(event),
      ask: async (id, question, call) => (await this.#running.get(id)?.ask?.(question, call)) ?? "false",
      filesChanged: (id, files) => {
        this.files = files;
        this.#running.get(id)?.filesChanged?.(files);
      },
    });
    python.booted
      .then(() => python.channel.call("replaceFiles", this.files))
      .catch((error) => python.end(error));
    this.#python = python;
    return python;
  }

  /** Resolves when the job is done or has been stopped. Jobs that bring files take turns at the folder. */
  async perform(job: Job): Promise<void> {
    const turn = job.files && this.#folderFree;
    const work = this.#perform(job, turn);
    if (turn) this.#folderFree = Promise.allSettled([turn, work]);
    try {
      await work;
    } catch (error) {
      if (!job.signal?.aborted) throw error;
    }
  }

  /** An app's modules, data or packages have changed, so the next job gets a new Python. */
  reinstall(layout: Layout): void {
    this.setup = { ...this.setup, layout };
    const python = this.#python;
    const reason = failure("InterpreterLost", "The app's files changed, so Python was restarted. Ask again.");
    python?.ready.then(() => python.end(reason)).catch(() => {}); // One that fails has ended anyway.
  }

  close(reason: Error): void {
    this.#closedBy = reason;
    this.#model?.end(reason);
  }

  /** A GPU that has failed gets no second chance, in this worker or the next. */
  #gpuFailed(cause: string): void {
    if (this.setup.device === "wasm") return;
    this.setup = { ...this.setup, device: "wasm" };
    this.observer.gpuFailed(cause);
  }

  async #perform(job: Job, turn: Promise<unknown> | undefined): Promise<void> {
    if (turn) await unlessAborted(turn, job.signal);
    const python = this.python();
    await unlessAborted(job.verb === "define" ? python.booted : python.ready, job.signal);
    if (job.files && job.files !== this.files) {
      await python.channel.call("replaceFiles", job.files);
      this.files = job.files;
    }
    job.signal?.throwIfAborted();
    const id = ++this.#lastId;
    this.#running.set(id, job);
    const done = python.channel.call("perform", id, job.verb, job.request);
    const stop = () => this.#stop(python, id, job, done);
    job.signal?.addEventListener("abort", stop);
    try {
      await done;
    } finally {
      job.signal?.removeEventListener("abort", stop);
      this.#running.delete(id);
    }
  }

  /** Asks, then interrupts, and at last replaces Python. The model stays loaded throughout. */
  #stop(python: PythonProcess, id: number, job: Job, done: Promise<void>): void {
    const began = performance.now();
    const insist = setInterval(() => {
      if (performance.now() - began < PATIENCE_MS[job.inTool?.() ? "tool" : "core"])
        return python.interrupt(id);
      const message =
        "Python was restarted, because the app's code would not stop. " +
        "The conversation and files are kept, but the app's global variables start afresh.";
      python.end(failure("InterpreterLost", message));
      this.observer.notice({ kind: "restarted", message });
      this.python();
    }, INTERRUPT_EVERY_MS);
    void Promise.allSettled([python.channel.call("cancel", id), done]).then(() => clearInterval(insist));
  }
}
