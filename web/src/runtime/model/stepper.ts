import { type InferenceSession, Tensor } from "onnxruntime-web/wasm";
import type { Shape } from "../layout";
import type { Scores, Stepper } from "../protocol";

/** A bundle's graph with its cache. The cache lives out here, so cutting it back costs nothing. */
export class OnnxStepper implements Stepper {
  readonly #cache = new Map<string, Float32Array>();
  readonly #rowSize: number;
  #logits: Float32Array = new Float32Array();

  constructor(
    private readonly session: InferenceSession,
    private readonly shape: Shape,
    context: number,
  ) {
    this.#rowSize = shape.kv_heads * shape.head_size;
    for (let layer = 0; layer < shape.layers; layer++) {
      for (const part of ["key", "value"]) {
        // Row 0 must stay zero. It is there because an empty input traps in the WASM kernels.
        this.#cache.set(`${part}.${layer}`, new Float32Array((1 + context) * this.#rowSize));
      }
    }
  }

  async step(start: number, tokens: Int32Array, keep: number): Promise<Scores> {
    const held = (1 + start) * this.#rowSize;
    const rows = Int32Array.from({ length: keep }, (_, row) => tokens.length - keep + row);
    const feeds: Record<string, Tensor> = { tokens: new Tensor(tokens), keep: new Tensor(rows) };
    for (const [name, cache] of this.#cache) {
      feeds[name] = new Tensor(cache.subarray(0, held), [
        1 + start,
        this.shape.kv_heads,
        this.shape.head_size,
      ]);
    }
    const outputs = await this.session.run(feeds);
    const floats = (name: string) => outputs[name]?.data as Float32Array;
    for (const [name, cache] of this.#cache) cache.set(floats(`new_${name}`), held);
    this.#logits = floats("logits");
    return {
      ids: outputs.top_ids?.data as Int32Array,
      logits: floats("top_logits"),
      totals: floats("log_total"),
    };
  }

  async logits(row: number, ids: Int32Array): Promise<Float32Array> {
    return Float32Array.from(ids, (id) => this.#logits[row * this.shape.vocabulary + id] as number);
  }
}
