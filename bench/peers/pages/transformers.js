/** transformers.js, with `past_key_values` cut to the common prefix and passed by hand. */

import * as hf from "../transformers/transformers.js";
import { Stopwatch } from "./stopwatch.js";

/** The first `length` positions of a `[1, heads, positions, size]` tensor. */
function cut({ data, dims: [, heads, positions, size] }, length) {
  const kept = new Float32Array(heads * length * size);
  for (let head = 0; head < heads; head++) {
    const start = head * positions * size;
    kept.set(data.subarray(start, start + length * size), head * length * size);
  }
  return new hf.Tensor("float32", kept, [1, heads, length, size]);
}

/** The builder's graph leaves the head size open, so the library cannot make this itself. */
function emptyCache({ num_hidden_layers, num_key_value_heads, num_attention_heads, hidden_size }) {
  const dims = [1, num_key_value_heads, 0, hidden_size / num_attention_heads];
  const names = Array.from({ length: num_hidden_layers }, (_, layer) => `past_key_values.${layer}`);
  const keys = names.flatMap((name) => [`${name}.key`, `${name}.value`]);
  return Object.fromEntries(keys.map((key) => [key, new hf.Tensor("float32", new Float32Array(), dims)]));
}

export async function open({ weights, threads, device }) {
  Object.assign(hf.env, { allowLocalModels: true, allowRemoteModels: false, localModelPath: "/" });
  Object.assign(hf.env, { useBrowserCache: false, useWasmCache: false });
  // On WASM the plain build, which tabcall uses too. The default one is instrumented for WebGPU's sake.
  const build = device === "wasm" ? "" : ".asyncify";
  const engine = new URL(`../ort/ort-wasm-simd-threaded${build}`, import.meta.url).href;
  const { wasm } = hf.env.backends.onnx;
  Object.assign(wasm, { numThreads: threads, wasmPaths: { mjs: `${engine}.mjs`, wasm: `${engine}.wasm` } });
  const tokenizer = await hf.AutoTokenizer.from_pretrained(weights);
  // `dtype` only picks a file's name, and each export has a folder of its own.
  const options = { device, dtype: "fp32", use_external_data_format: true };
  const model = await hf.AutoModelForCausalLM.from_pretrained(weights, options);
  let cache = emptyCache(model.config);
  let held = [];

  return {
    threads: wasm.numThreads,
    forget() {
      held = [];
    },

    async complete({ tokens, maxTokens }) {
      let cached = 0;
      while (cached < tokens.length - 1 && held[cached] === tokens[cached]) cached++;
      // On WebGPU the cache must come back to be cut. That is not timed, but sending it again is.
      for (const { ort_tensor } of Object.values(cache)) await ort_tensor.getData(true);
      const rows = Object.entries(cache).map(([name, tensor]) => [name, cut(tensor, cached)]);
      cache = new hf.DynamicCache(Object.fromEntries(rows));
      const input_ids = new hf.Tensor("int64", BigInt64Array.from(tokens, BigInt), [1, tokens.length]);

      const watch = new Stopwatch();
      const hasCall = ([ids]) => {
        const written = ids.slice(tokens.length);
        watch.lap(tokenizer.decode(written, { skip_special_tokens: true }), written.length);
        return [watch.stopped];
      };
      const output = await model.generate({
        input_ids,
        attention_mask: hf.ones_like(input_ids),
        past_key_values: cache,
        max_new_tokens: maxTokens,
        do_sample: false,
        stopping_criteria: [hasCall],
      });
      held = Array.from(output.data, Number).slice(0, -1);
      return { ...watch.reading, prompt_tokens: tokens.length, cached_tokens: cached };
    },
  };
}
