/** Typed calls in both directions over a worker or a message port. */

import { type Fault, failure, toFault } from "./failure";

export type Verbs<T> = { [Verb in keyof T]: (...args: never[]) => unknown };

type Envelope =
  | { kind: "call"; id: number; verb: string; args: unknown[] }
  | { kind: "return"; id: number; value: unknown }
  | { kind: "throw"; id: number; fault: Fault };

export interface Endpoint {
  postMessage(message: Envelope, options: { transfer: Transferable[] }): void;
  onmessage: ((event: MessageEvent) => void) | null;
}

/** Calls the verbs of `Remote` at the other end, and answers that end's calls with `local`. */
export class Channel<Remote extends Verbs<Remote>> {
  readonly #endpoint: Endpoint;
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;
  #closedBy: Error | undefined;

  constructor(endpoint: Endpoint, local: object = {}) {
    this.#endpoint = endpoint;
    endpoint.onmessage = ({ data }: MessageEvent<Envelope>) => {
      if (data.kind === "call") {
        void this.#answer(data.id, () => Reflect.get(local, data.verb).apply(local, data.args));
        return;
      }
      const caller = this.#pending.get(data.id);
      this.#pending.delete(data.id);
      if (data.kind === "return") caller?.resolve(data.value);
      else caller?.reject(failure(data.fault.name, data.fault.message, data.fault.line));
    };
  }

  /** Message ports among `args` are handed over. All else is copied. */
  async call<Verb extends keyof Remote & string>(
    verb: Verb,
    ...args: Parameters<Remote[Verb]>
  ): Promise<Awaited<ReturnType<Remote[Verb]>>> {
    if (this.#closedBy) throw this.#closedBy;
    const id = ++this.#lastId;
    const transfer = (args as unknown[]).filter((arg) => arg instanceof MessagePort);
    this.#endpoint.postMessage({ kind: "call", id, verb, args }, { transfer });
    const reply = Promise.withResolvers<unknown>();
    this.#pending.set(id, reply);
    return (await reply.promise) as Awaited<ReturnType<Remote[Verb]>>;
  }

  /** Rejects every call, waiting or still to come: an end that is gone never replies. */
  close(reason: Error): void {
    this.#closedBy ??= reason;
    this.#endpoint.onmessage = null;
    for (const caller of this.#pending.values()) caller.reject(reason);
    this.#pending.clear();
  }

  async #answer(id: number, work: () => unknown): Promise<void> {
    let reply: Envelope;
    try {
      reply = { kind: "return", id, value: await work() };
    } catch (error) {
      reply = { kind: "throw", id, fault: toFault(error) };
    }
    this.#endpoint.postMessage(reply, { transfer: [] });
  }
}
