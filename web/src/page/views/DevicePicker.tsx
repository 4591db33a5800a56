/** What the model runs on and why, and the user's say in it. */

import type { Device } from "../../runtime/api";
import type { Session } from "../state/session";

const NAMES: Record<Device, string> = { webgpu: "WebGPU", wasm: "WebAssembly" };

export function DevicePicker({ session: { engine, chat } }: { session: Session }) {
  const { app, live } = chat.value;
  return (
    <div class="device">
      <label>
        Back end
        <select
          value={engine.asked.value ?? ""}
          disabled={live.value !== null}
          aria-describedby="device-reason"
          onChange={(event) => {
            engine.moveTo(event.currentTarget.value || null);
            app.recheck(); // A check that was under way has lost its Python.
          }}
        >
          <option value="">Automatic</option>
          {Object.entries(NAMES).map(([device, name]) => (
            <option key={device} value={device}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <p id="device-reason" class="note">
        {engine.choice.value?.reason}
      </p>
    </div>
  );
}
