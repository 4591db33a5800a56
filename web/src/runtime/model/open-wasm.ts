import { env, InferenceSession } from "onnxruntime-web/wasm";
import { type BytesOf, moduleAddress } from "../download";
import { type Layout, nameOf } from "../layout";
import { OnnxStepper } from "./stepper";

export async function openOnWasm(
  { engine, bundle }: Layout,
  threads: number,
  context: number,
  bytesOf: BytesOf,
): Promise<OnnxStepper> {
  env.wasm.numThreads = threads;
  env.wasm.wasmPaths = { mjs: moduleAddress(bytesOf(engine.script)) };
  env.wasm.wasmBinary = bytesOf(engine.wasm);
  const session = await InferenceSession.create(bytesOf(bundle.graph), {
    externalData: bundle.weights.map((file) => ({ path: nameOf(file), data: bytesOf(file) })),
    graphOptimizationLevel: "disabled", // The exporter has already fused what can be.
  });
  return new OnnxStepper(session, bundle.shape, context);
}
