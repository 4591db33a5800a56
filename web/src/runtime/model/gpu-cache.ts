import type { Shape } from "../layout";

/** Tokens. At Qwen3-0.6B's shape each step is 117 MB, so a short conversation does not pay for a long one. */
const GROWTH = 512;

/** The keys and values, in buffers shaped [1, key heads, room, head size] that never leave the GPU. */
export class GpuCache {
  readonly buffers = new Map<string, GPUBuffer>();
  #room = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly shape: Shape,
    private readonly context: number,
  ) {}

  get dims(): number[] {
    return [1, this.shape.kv_heads, this.#room, this.shape.head_size];
  }

  /** Makes room for `tokens`, keeping those that are there. */
  reserve(tokens: number): void {
    if (tokens <= this.#room) return;
    const room = Math.max(tokens, Math.min(Math.ceil(tokens / GROWTH) * GROWTH, this.context));
    for (let layer = 0; layer < this.shape.layers; layer++) {
      for (const name of [`key.${layer}`, `value.${layer}`]) {
        this.buffers.set(name, this.#grown(this.buffers.get(name), room));
      }
    }
    this.#room = room;
  }

  #grown(old: GPUBuffer | undefined, room: number): GPUBuffer {
    const { kv_heads, head_size } = this.shape;
    const headBytes = room * head_size * Float32Array.BYTES_PER_ELEMENT;
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    const buffer = this.device.createBuffer({ size: kv_heads * headBytes, usage });
    if (!old) return buffer;
    const [commands, oldBytes] = [this.device.createCommandEncoder(), old.size / kv_heads];
    for (let head = 0; head < kv_heads; head++) {
      commands.copyBufferToBuffer(old, head * oldBytes, buffer, head * headBytes, oldBytes);
    }
    this.device.queue.submit([commands.finish()]);
    old.destroy();
    return buffer;
  }
}
