/** The worker that holds the weights and the cache. Python calls it directly, over a port of its own. */

import { env, InferenceSession } from "onnxruntime-web/wasm";
import { Channel } from "../channel";
import { moduleAddress } from "../download";
import { explain, toFault } from "../failure";
import { modelAssets, nameOf } from "../layout";
import type { ModelWorker, Setup, Stepper, Supervisor } from "../protocol";
import { downloaderFor, showSignsOfLife } from "../supervised";
import { OnnxStepper } from "./stepper";

let stepper: OnnxStepper;
let latest: Promise<unknown> = Promise.resolve();

async function open(setup: Setup, threads: number): Promise<OnnxStepper> {
  const { engine, bundle } = setup.layout;
  const assets = modelAssets(setup.layout);
  const bytesOf = await downloaderFor(setup, main).all(assets);
  env.wasm.numThreads = threads;
  env.wasm.wasmPaths = { mjs: moduleAddress(bytesOf(engine.script)) };
  env.wasm.wasmBinary = bytesOf(engine.wasm);
  const session = await InferenceSession.create(bytesOf(bundle.graph), {
    externalData: bundle.weights.map((file) => ({ path: nameOf(file), data: bytesOf(file) })),
    graphOptimizationLevel: "disabled", // The exporter has already fused what can be.
  });
  // The session has its own copy. Left to the collector, ours could stay for minutes.
  for (const asset of assets) bytesOf(asset).buffer.transfer(0);
  return new OnnxStepper(session, bundle.shape, setup.context);
}

/** Calls take effect in order, also when they come from a Python that has since been replaced. */
function inTurn<T>(work: () => T | Promise<T>): Promise<T> {
  const result = latest.then(work);
  // After a trap or a failed allocation, the runtime's own state cannot be trusted.
  latest = result.catch((error) => main.call("crashed", toFault(error).message));
  return latest.then(() => result);
}

const stepping: Stepper = {
  step: (start, tokens, keep) => inTurn(() => stepper.step(start, tokens, keep)),
  logits: (row, ids) => inTurn(() => stepper.logits(row, ids)),
};

const verbs: ModelWorker = {
  async open(setup, threads) {
    try {
      stepper = await open(setup, threads);
    } catch (error) {
      throw explain("LoadError", "opening the model", error);
    }
  },
  serve(port) {
    new Channel(port, stepping);
  },
};

const main = new Channel<Supervisor>(self, verbs);
showSignsOfLife(main);
