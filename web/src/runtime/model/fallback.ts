import type { Scores, Stepper } from "../protocol";

/** Tokens to a pass while the cache is filled again, as `tabcall.decode.cache` feeds a prompt. */
const CHUNK = 144;

/**
 * Steps on `first` until that fails, and from then on with a replacement, which reads the same tokens.
 * Its caller sees only a slow step, so a reply goes on from where it was.
 */
export class FallingBack implements Stepper {
  #current: Stepper;
  readonly #held: Int32Array;
  #latest = { start: 0, end: 0, keep: 0 };

  constructor(
    private readonly first: Stepper,
    private readonly replace: (cause: unknown) => Promise<Stepper>,
    context: number,
  ) {
    this.#current = first;
    this.#held = new Int32Array(context);
  }

  async step(start: number, tokens: Int32Array, keep: number): Promise<Scores> {
    this.#held.set(tokens, start);
    this.#latest = { start, end: start + tokens.length, keep };
    return this.#current.step(start, tokens, keep).catch((cause) => this.#repeatLatest(cause));
  }

  logits(row: number, ids: Int32Array): Promise<Float32Array> {
    return this.#current.logits(row, ids).catch(async (cause) => {
      await this.#repeatLatest(cause);
      return this.#current.logits(row, ids);
    });
  }

  async #repeatLatest(cause: unknown): Promise<Scores> {
    if (this.#current !== this.first) throw cause;
    this.#current = await this.replace(cause);
    const { start, end, keep } = this.#latest;
    for (let at = 0; at < start; at += CHUNK) {
      await this.#current.step(at, this.#held.slice(at, Math.min(at + CHUNK, start)), 1);
    }
    return this.#current.step(start, this.#held.slice(start, end), keep);
  }
}
