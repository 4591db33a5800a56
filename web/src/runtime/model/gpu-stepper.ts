import type * as Runtime from "onnxruntime-web/webgpu";
import type { Shape } from "../layout";
import type { Scores, Stepper } from "../protocol";
import { GpuCache } from "./gpu-cache";

const FLOAT = Float32Array.BYTES_PER_ELEMENT;

/** A bundle's GPU graph. A pass reads back only its best candidates, and rejects if the GPU has failed. */
export class GpuStepper implements Stepper {
  readonly #cache: GpuCache;
  #logits: Runtime.Tensor | undefined;
  #lost: Error | undefined;
  #interrupt: ((reason: Error) => void) | undefined;

  constructor(
    private readonly runtime: typeof Runtime,
    private readonly session: Runtime.InferenceSession,
    private readonly device: GPUDevice,
    private readonly shape: Shape,
    context: number,
  ) {
    this.#cache = new GpuCache(device, shape, context);
    void device.lost.then(() => {
      this.#lost = new Error("the device was lost");
      this.#interrupt?.(this.#lost);
    });
  }

  step(start: number, tokens: Int32Array, keep: number): Promise<Scores> {
    return this.#watched(async () => {
      const { scores, logits } = await this.#run(start, tokens, keep);
      this.#logits?.dispose();
      this.#logits = logits;
      const rows = await this.#read(scores, 0, scores.size);
      scores.dispose();
      return unpack(rows, keep);
    });
  }

  /** Rare: the core asks only when the grammar refuses every candidate. */
  logits(row: number, ids: Int32Array): Promise<Float32Array> {
    return this.#watched(async () => {
      const { vocabulary } = this.shape;
      const all = await this.#read(this.#logits as Runtime.Tensor, row * vocabulary, vocabulary);
      return Float32Array.from(ids, (id) => all[id] as number);
    });
  }

  /** Frees all that is on the GPU. */
  close(): void {
    this.device.destroy();
  }

  async #run(start: number, tokens: Int32Array, keep: number) {
    const { Tensor } = this.runtime;
    const total = start + tokens.length;
    const feeds: Record<string, Runtime.Tensor> = {
      tokens: new Tensor(tokens),
      positions: new Tensor(Float32Array.from(tokens, (_, at) => start + at)),
      keep: new Tensor(Int32Array.from({ length: keep }, (_, row) => tokens.length - keep + row)),
      total: new Tensor(Int32Array.of(total), []),
      last: new Tensor(Int32Array.of(total - 1)),
    };
    const fetches: Record<string, Runtime.Tensor | null> = { scores: null, logits: null };
    this.#cache.reserve(total);
    for (const [name, buffer] of this.#cache.buffers) {
      const rows = Tensor.fromGpuBuffer(buffer, { dataType: "float32", dims: this.#cache.dims });
      feeds[name] = fetches[`next_${name}`] = rows;
    }
    return (await this.session.run(feeds, fetches)) as Record<"scores" | "logits", Runtime.Tensor>;
  }

  async #read(tensor: Runtime.Tensor, first: number, count: number): Promise<Float32Array> {
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    const staging = this.device.createBuffer({ size: count * FLOAT, usage });
    const commands = this.device.createCommandEncoder();
    commands.copyBufferToBuffer(tensor.gpuBuffer, first * FLOAT, staging, 0, staging.size);
    this.device.queue.submit([commands.finish()]);
    await staging.mapAsync(GPUMapMode.READ);
    const values = new Float32Array(staging.getMappedRange().slice(0));
    staging.destroy();
    if (!values.every(Number.isFinite)) throw new Error("its scores were not numbers");
    return values;
  }

  /** WebGPU throws nothing: it skips work that fails, and leaves buffers that read as plausible numbers. */
  async #watched<T>(work: () => Promise<T>): Promise<T> {
    if (this.#lost) throw this.#lost;
    const filters = ["validation", "out-of-memory", "internal"] as const;
    for (const filter of filters) this.device.pushErrorScope(filter);
    const result = await new Promise<T>((resolve, reject) => {
      this.#interrupt = reject; // The runtime may wait for ever on a device that is gone.
      work().then(resolve, reject);
    });
    const errors = await Promise.all(filters.map(() => this.device.popErrorScope()));
    const error = errors.find(Boolean);
    if (error) throw new Error(error.message);
    return result;
  }
}

/** Each row holds the best ids, then their logits, then the log-sum-exp. */
function unpack(rows: Float32Array, count: number): Scores {
  const width = rows.length / count;
  const top = (width - 1) / 2;
  const columns = (from: number, to: number) => rows.filter((_, at) => at % width >= from && at % width < to);
  return {
    ids: Int32Array.from(columns(0, top)),
    logits: columns(top, 2 * top),
    totals: columns(2 * top, width),
  };
}
