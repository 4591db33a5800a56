/** The main thread's hold on the two workers: starting them, and noticing when one is gone. */

import { hostFrames } from "../sandbox/frames";
import { Channel, type Verbs } from "./channel";
import { explain, failure } from "./failure";
import { fetchLayout, siteUpdated } from "./layout";
import type {
  ModelSupervisor,
  ModelWorker,
  PythonSupervisor,
  PythonWorker,
  Setup,
  Supervisor,
} from "./protocol";

const SIGINT = 2;

type Listener<Role> = Omit<Role, "crashed" | "alive">;

/** A worker's script must be of the page's own origin, but it may import from another. */
function startWorker(address: string): Worker {
  const importer = new Blob([`import ${JSON.stringify(address)}`], { type: "text/javascript" });
  const isOurs = new URL(address).origin === location.origin;
  return new Worker(isOurs ? address : URL.createObjectURL(importer), { type: "module" });
}

abstract class Watched<Remote extends Verbs<Remote>> {
  readonly channel: Channel<Remote>;
  readonly #worker: Worker;
  readonly #ending = new AbortController();
  /** Aborted, with the error to show, once the worker is gone for whatever reason. */
  readonly ended = this.#ending.signal;

  constructor(setup: Setup, script: string, listener: Listener<Supervisor>) {
    const { root, layout } = setup;
    this.#worker = startWorker(root + layout.scripts.folder + script);
    const crashed = (cause: string) => this.end(this.lost(cause));
    const alive = (lock: string) => void navigator.locks.request(lock, () => crashed("its worker ended"));
    this.channel = new Channel(this.#worker, { ...listener, crashed, alive });
    this.#worker.onerror = async (event) => {
      if (event instanceof ErrorEvent) return crashed(event.message);
      const current = await fetchLayout(root).catch(() => layout);
      const unreachable = failure(
        "LoadError",
        `${script} could not be loaded. Check the network, then try again.`,
      );
      this.end(current.scripts.folder === layout.scripts.folder ? unreachable : siteUpdated());
    };
  }

  protected abstract lost(cause: string): Error;

  end(reason: Error): void {
    this.#worker.terminate();
    this.channel.close(reason);
    this.#ending.abort(reason);
  }
}

export class ModelProcess extends Watched<ModelWorker> {
  readonly opened: Promise<void>;

  constructor(setup: Setup, threads: number, listener: Listener<ModelSupervisor>) {
    super(setup, "model-worker.js", listener);
    this.opened = this.channel.call("open", setup, threads);
    this.opened.catch((error) => this.end(error));
  }

  protected lost(cause: string): Error {
    return explain("ModelError", "running the model", cause);
  }
}

export class PythonProcess extends Watched<PythonWorker> {
  /** Python can run an app file. */
  readonly booted: Promise<void>;
  /** It can use the model too. */
  readonly ready: Promise<unknown>;
  readonly #interrupt = crossOriginIsolated ? new Int32Array(new SharedArrayBuffer(8)) : null;

  constructor(setup: Setup, model: ModelProcess, listener: Listener<PythonSupervisor>) {
    super(setup, "python-worker.js", listener);
    const frames = hostFrames();
    this.ended.addEventListener("abort", () => frames.close());
    // Python remembers what the model's cache holds, so it cannot outlive it.
    model.ended.addEventListener("abort", () => this.end(model.ended.reason), { signal: this.ended });
    const { port1, port2 } = new MessageChannel();
    const served = model.channel.call("serve", port1);
    this.booted = this.channel.call("boot", setup, port2, frames.port, this.#interrupt);
    this.ready = Promise.all([served, model.opened, this.booted.then(() => this.channel.call("attach"))]);
    this.ready.catch((error) => this.end(error));
  }

  /** Reaches a job whose tool never yields, and so never lets the worker read a message. */
  interrupt(job: number): void {
    if (!this.#interrupt) return;
    Atomics.store(this.#interrupt, 1, job);
    Atomics.store(this.#interrupt, 0, SIGINT);
  }

  protected lost(cause: string): Error {
    return failure(
      "InterpreterLost",
      `Python stopped unexpectedly (${cause}). It starts afresh with the next message. ` +
        "The conversation and files are kept, but a call that was running may have done part of its work.",
    );
  }
}
