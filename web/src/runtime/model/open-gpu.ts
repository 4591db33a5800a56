/** Opens the model on WebGPU, and trusts it only once it has given the bundle's known answer. */

import type * as Runtime from "onnxruntime-web/webgpu";
import { requestAdapter } from "../adapter";
import { type BytesOf, moduleAddress } from "../download";
import { type Gpu, type KnownAnswer, type Layout, nameOf } from "../layout";
import type { Stepper } from "../protocol";
import { GpuStepper } from "./gpu-stepper";
import { repack } from "./repack";

/** It changes the bytes of the weights. */
export async function openOnGpu(
  { bundle }: Layout,
  gpu: Gpu,
  context: number,
  weightsOf: BytesOf,
  bytesOf: BytesOf,
): Promise<GpuStepper> {
  const runtime = await importRuntime(gpu, bytesOf);
  const weights = new Map(bundle.weights.map((file) => [nameOf(file), weightsOf(file)]));
  repack(gpu.repack, (file) => weights.get(file) as Uint8Array);
  const device = await provideDevice();
  try {
    const session = await runtime.InferenceSession.create(bytesOf(gpu.graph), {
      executionProviders: ["webgpu"],
      externalData: [...weights].map(([path, data]) => ({ path, data })),
      graphOptimizationLevel: "basic", // It repeats the scales here, once, and not in every pass.
      preferredOutputLocation: "gpu-buffer",
    });
    const stepper = new GpuStepper(runtime, session, device, bundle.shape, context);
    await requireKnownAnswer(stepper, gpu.known_answer);
    return stepper;
  } catch (error) {
    device.destroy();
    throw error;
  }
}

async function importRuntime({ engine }: Gpu, bytesOf: BytesOf): Promise<typeof Runtime> {
  const runtime: typeof Runtime = await import(moduleAddress(bytesOf(engine.library)));
  const { env } = runtime;
  env.logLevel = "error";
  env.wasm.numThreads = 1;
  env.wasm.wasmPaths = { mjs: moduleAddress(bytesOf(engine.script)) };
  env.wasm.wasmBinary = await new Blob(engine.wasm.map(bytesOf)).arrayBuffer();
  return runtime;
}

/**
 * Makes the device that the runtime will get when it asks for one. It has no optional feature, since the
 * tests cannot cover their kernels: with the software adapter's subgroups, onnxruntime-web 1.31 fails the
 * known answer. The runtime's own `device` option cannot serve, as a session then refuses buffers as inputs.
 */
async function provideDevice(): Promise<GPUDevice> {
  const adapter = await requestAdapter();
  if (!adapter) throw new Error("a worker is offered no GPU");
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const device = await adapter.requestDevice({
    requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
  });
  adapter.requestDevice = async () => device;
  navigator.gpu.requestAdapter = async () => adapter;
  return device;
}

async function requireKnownAnswer(stepper: Stepper, known: KnownAnswer): Promise<void> {
  // A long pass, a short one and a single token each run on kernels of their own.
  const tokens = Int32Array.from(known.tokens);
  const [short, single] = [tokens.length - 5, tokens.length - 1];
  await stepper.step(0, tokens.slice(0, short), 1);
  await stepper.step(short, tokens.slice(short, single), single - short);
  const best = await stepper.step(single, tokens.slice(single), 1);
  // Close candidates may change places, so each is held to the known logit of its rank, and of its id.
  const right = known.logits.every((logit, rank) => {
    const places = [rank, best.ids.indexOf(known.ids[rank] as number)];
    return places.every((place) => Math.abs((best.logits[place] ?? Infinity) - logit) <= known.tolerance);
  });
  if (!right) throw new Error("it got the model's known answer wrong");
}
