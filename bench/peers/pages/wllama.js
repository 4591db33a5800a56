/** wllama, with `cache_prompt`. It takes only text, so it reports how many tokens it made of that. */

import { LoggerWithoutDebug, Wllama } from "../wllama/index.js";
import { Stopwatch } from "./stopwatch.js";

// On WASM these beat the defaults, which are flash attention, a 16-bit cache and all layers on WebGPU.
const ON_WASM = { n_gpu_layers: 0, flash_attn: false, cache_type_k: "f32", cache_type_v: "f32" };

export async function open({ weights, threads, device }) {
  const wasm = new URL("../wllama/wasm/wllama.wasm", import.meta.url).href;
  const wllama = new Wllama({ default: wasm }, { logger: LoggerWithoutDebug, suppressNativeLog: true });
  const file = await (await fetch(`${weights}/model.gguf`)).blob();
  const options = { n_threads: threads, n_ctx: 2048, n_parallel: 1, ...(device === "wasm" && ON_WASM) };
  await wllama.loadModel([file], options);
  let cache_prompt = true;

  return {
    threads: wllama.getNumThreads(),
    forget() {
      cache_prompt = false;
    },

    async complete({ text: prompt, maxTokens }) {
      const stop = new AbortController();
      const watch = new Stopwatch();
      let text = "";
      let counts;
      const onData = ({ choices, timings }) => {
        text += choices[0].text;
        counts = timings;
        watch.lap(text, timings.predicted_n);
        if (watch.stopped) stop.abort();
      };
      const request = {
        prompt,
        max_tokens: maxTokens,
        temperature: 0,
        cache_prompt,
        timings_per_token: true,
      };
      try {
        await wllama.createCompletion({ ...request, stream: true, onData, abortSignal: stop.signal });
      } catch (error) {
        if (!watch.stopped) throw error;
      }
      cache_prompt = true;
      const { cache_n, prompt_n } = counts;
      return { ...watch.reading, prompt_tokens: cache_n + prompt_n, cached_tokens: cache_n };
    },
  };
}
