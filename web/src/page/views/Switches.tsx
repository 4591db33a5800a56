/** The settings of the next run. */

import type { EditableApp } from "../state/app";

const TOGGLES = [
  {
    name: "grammar",
    label: "Grammar",
    on: true,
    hint: "Keeps calls well formed. Turn it off to see them break.",
  },
  { name: "drafts", label: "Drafts", on: true, hint: "Guess ahead, and check the guess in one pass." },
  { name: "thinking", label: "Thinking", on: false, hint: "Reason first, if the model was trained to." },
] as const;

export function ToolChoice({ app }: { app: EditableApp }) {
  return (
    <label class="tool-choice">
      <code>tool_choice</code>
      <select
        value={app.switches.value.tool_choice}
        onChange={(event) => app.flip({ tool_choice: event.currentTarget.value })}
      >
        {app.choices.value.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    </label>
  );
}

export function Switches({ app }: { app: EditableApp }) {
  const switches = app.switches.value;
  const temperature = switches.temperature ?? 0;
  return (
    <div class="switches">
      <ToolChoice app={app} />
      {TOGGLES.map(({ name, label, on, hint }) => (
        <label key={name}>
          <span>
            {label} <span class="note">{hint}</span>
          </span>
          <input
            type="checkbox"
            checked={switches[name] ?? on}
            onChange={(event) => app.flip({ [name]: event.currentTarget.checked })}
          />
        </label>
      ))}
      <label>
        <span>
          Temperature{" "}
          <span class="note">
            {temperature ? `${temperature}: sample.` : "0: always take the likeliest token."}
          </span>
        </span>
        <input
          type="range"
          min={0}
          max={2}
          step={0.1}
          value={temperature}
          onInput={(event) => app.flip({ temperature: event.currentTarget.valueAsNumber })}
        />
      </label>
    </div>
  );
}
