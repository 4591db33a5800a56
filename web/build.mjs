// Usage: node build.mjs FOLDER [--no-page]
// Writes FOLDER/scripts, which a site keeps under its hash; FOLDER/root, whose addresses never change;
// and FOLDER/sandbox.

import { build } from "esbuild";

const [folder, flag] = process.argv.slice(2);
const common = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
};

const builds = [
  {
    // One build, so that the page and whoever imports tabcall.js share one copy of it.
    entryPoints: {
      tabcall: "src/runtime/tabcall.ts",
      ...(flag === "--no-page" ? {} : { page: "src/page/main.tsx" }),
    },
    outdir: `${folder}/scripts`,
    splitting: true,
    loader: { ".svg": "dataurl" },
  },
  {
    entryPoints: {
      "model-worker": "src/runtime/model/worker.ts",
      "python-worker": "src/runtime/python/worker.ts",
    },
    outdir: `${folder}/scripts`,
    conditions: ["onnxruntime-web-use-extern-wasm"],
    external: ["node:*", "ws"], // Pyodide imports these only under Node.
  },
  { entryPoints: { tabcall: "src/runtime/entry.ts" }, outdir: `${folder}/root`, minify: false },
  { entryPoints: ["src/runtime/service-worker.ts"], outdir: `${folder}/root`, format: "iife" },
  { entryPoints: ["src/sandbox/worker.ts"], outdir: `${folder}/sandbox` },
];

// esbuild has already printed what went wrong.
await Promise.all(builds.map((options) => build({ ...common, ...options }))).catch(() => process.exit(1));
