/** The worker that holds the weights and the cache. Python calls it directly, over a port of its own. */

import { Channel } from "../channel";
import type { BytesOf } from "../download";
import { explain, toFault } from "../failure";
import { type Asset, gpuAssets, modelAssets } from "../layout";
import type { ModelSupervisor, ModelWorker, Setup, Stepper } from "../protocol";
import { downloaderFor, showSignsOfLife } from "../supervised";
import { FallingBack } from "./fallback";
import { openOnGpu } from "./open-gpu";
import { openOnWasm } from "./open-wasm";

type Use<T> = (bytesOf: BytesOf) => Promise<T>;

let stepper: Stepper;
let latest: Promise<unknown> = Promise.resolve();

async function open(setup: Setup, threads: number): Promise<Stepper> {
  const { layout, context, device } = setup;
  const { gpu } = layout;
  const withModel = <T>(use: Use<T>) => withFiles(setup, modelAssets(layout), use);
  const onWasm = () => withModel((bytesOf) => openOnWasm(layout, threads, context, bytesOf));
  if (device === "wasm" || !gpu) return onWasm();

  const giveUp = (cause: unknown) => main.call("gpuFailed", toFault(cause).message);
  // WebGPU's own files may be out of reach, as when a visit on WebAssembly is followed by one offline.
  const onGpu = await withModel((weightsOf) =>
    withFiles(setup, gpuAssets(gpu), (bytesOf) => openOnGpu(layout, gpu, context, weightsOf, bytesOf)).catch(
      giveUp,
    ),
  );
  if (!onGpu) return onWasm();
  const replace = async (cause: unknown) => {
    onGpu.close();
    await giveUp(cause);
    return onWasm();
  };
  return new FallingBack(onGpu, replace, context);
}

async function withFiles<T>(setup: Setup, assets: Asset[], use: Use<T>): Promise<T> {
  const bytesOf = await downloaderFor(setup, main).all(assets);
  const result = await use(bytesOf);
  // The session has its own copy. Left to the collector, ours could stay for minutes.
  setTimeout(() => {
    for (const asset of assets) bytesOf(asset).buffer.transfer(0);
  });
  return result;
}

/** Calls take effect in order, also when they come from a Python that has since been replaced. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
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

const main = new Channel<ModelSupervisor>(self, verbs);
showSignsOfLife(main);
