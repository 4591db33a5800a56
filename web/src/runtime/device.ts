/** Chooses what the model runs on, before anything is downloaded. */

import { requestAdapter } from "./adapter";
import type { DeviceChoice } from "./api";
import { failure } from "./failure";
import type { Layout } from "./layout";

/** SwiftShader, Mesa's llvmpipe and Windows' WARP, which not every browser marks as a fallback. */
const SOFTWARE = /swiftshader|llvmpipe|lavapipe|basic render|\bwarp\b/i;

/** `asked` is a device, or nothing to take the best that there is. */
export async function chooseDevice(
  layout: Layout,
  context: number,
  asked: string | null | undefined,
): Promise<DeviceChoice> {
  if (asked === "wasm") return onWasm("that was asked for");
  if (asked && asked !== "webgpu") {
    throw failure("LoadError", `There is no device "${asked}". Leave it out, or use "wasm" or "webgpu".`);
  }
  if (!layout.gpu) return onWasm("this site has no WebGPU build of it");
  if (!isSecureContext) return onWasm("WebGPU needs HTTPS");
  if (!navigator.gpu) return onWasm("this browser has no WebGPU");
  const adapter = await requestAdapter();
  if (!adapter) return onWasm("the browser offers no GPU");
  const software = isSoftware(adapter);
  if (software && !asked) return onWasm("the browser's WebGPU is only software, which would be slower");
  const needed = largestBuffer(layout, context);
  const limit = Math.min(adapter.limits.maxBufferSize, adapter.limits.maxStorageBufferBindingSize);
  if (needed > limit) {
    return onWasm(
      `with a context of ${context} tokens it needs buffers of ${mebibytes(needed)}, ` +
        `and this GPU's hold ${mebibytes(limit)}`,
    );
  }
  const why = asked ? "that was asked for" : "this browser has a GPU that can hold it";
  const warning = software ? " This browser's WebGPU is only software, so it is slow." : "";
  return { device: "webgpu", reason: `The model runs on WebGPU, because ${why}.${warning}` };
}

export function onWasm(why: string): DeviceChoice {
  return { device: "wasm", reason: `The model runs on WebAssembly, because ${why}.` };
}

function isSoftware({ info }: GPUAdapter): boolean {
  return (
    info?.isFallbackAdapter || SOFTWARE.test([info?.vendor, info?.architecture, info?.description].join())
  );
}

/** No tensor spans weight files, however large the matrix, and the cache has a buffer for each layer's keys. */
function largestBuffer({ bundle: { shape, weights } }: Layout, context: number): number {
  const cache = context * shape.kv_heads * shape.head_size * Float32Array.BYTES_PER_ELEMENT;
  return Math.max(cache, ...weights.map(({ size }) => size));
}

function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20)} MiB`;
}
