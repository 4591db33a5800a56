/** The main thread judges this adapter, and the model's worker then asks for it again. */
export async function requestAdapter(): Promise<GPUAdapter | null> {
  return navigator.gpu.requestAdapter({ powerPreference: "high-performance" }).catch(() => null);
}
