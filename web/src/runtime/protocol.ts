/** What the main thread and the two workers ask of each other. */

import type { Device, Files } from "./api";
import type { Layout } from "./layout";

/** What a worker needs to fetch its own files. */
export interface Setup {
  root: string;
  layout: Layout;
  /** The files of a bundle that the user picked from disk. */
  picked: File[];
  context: number;
  device: Device;
}

/** The main thread, as either worker sees it. */
export interface Supervisor {
  downloaded(path: string, bytes: number): void;
  notStored(): void;
  /** The worker cannot go on. */
  crashed(cause: string): void;
  /** The worker holds this Web Lock for as long as it lives. */
  alive(lock: string): void;
}

/** The main thread, as the model's worker sees it. */
export interface ModelSupervisor extends Supervisor {
  /** The worker goes on with WebAssembly. */
  gpuFailed(cause: string): void;
}

/** The main thread, as Python sees it. Each string is JSON text. */
export interface PythonSupervisor extends Supervisor {
  emit(job: number, event: string): void;
  filesChanged(job: number, files: Files): void;
  ask(job: number, question: "approve" | "tool", call: string): Promise<string>;
}

export interface ModelWorker {
  open(setup: Setup, threads: number): Promise<void>;
  /** Answers as a `Stepper` on `port`. */
  serve(port: MessagePort): void;
}

/** The 64 best ids and their logits for each row that was kept, one row after another. */
export interface Scores {
  ids: Int32Array;
  logits: Float32Array;
  totals: Float32Array;
}

/** `tabcall.decode.seam.Stepper`. */
export interface Stepper {
  step(start: number, tokens: Int32Array, keep: number): Promise<Scores>;
  logits(row: number, ids: Int32Array): Promise<Float32Array>;
}

/** The jobs of `tabcall_worker.session`. */
export type Verb = "define" | "warm" | "run" | "complete" | "generate" | "prefill";

export interface PythonWorker {
  /** `interrupt` is shared memory, where the page has any: a signal's number, then the job it is for. */
  boot(setup: Setup, model: MessagePort, frames: MessagePort, interrupt: Int32Array | null): Promise<void>;
  /** Gives the core's model the tokenizer and the model worker. */
  attach(): Promise<void>;
  perform(job: number, verb: Verb, request: string): Promise<void>;
  cancel(job: number): void;
  replaceFiles(files: Files): void;
}
