/** The strip under the bar: how loading goes, and whatever else the user should know. */

import { banners, dismiss } from "../state/notices";
import type { Session } from "../state/session";
import { size } from "../text/units";
import { FileButton, IconButton } from "./controls";

export function Banners({ session }: { session: Session }) {
  return (
    <section class="banners" aria-label="Notices">
      <Loading session={session} />
      {banners.value.map(({ topic, tone, message }) => (
        <div key={topic} class={`banner ${tone}`}>
          <p role={tone === "error" ? "alert" : "status"}>{message}</p>
          <IconButton icon="close" label="Dismiss" onClick={() => dismiss(topic)} />
        </div>
      ))}
    </section>
  );
}

function Loading({ session: { engine, site } }: { session: Session }) {
  const loading = engine.loading.value;
  switch (loading.stage) {
    case "ready":
      return null;
    case "asking":
      return (
        <div class="banner ask">
          <p role="status">
            {loading.reason === "unfinished"
              ? "The last load never finished, perhaps for lack of memory. Close other tabs before you try again."
              : `The model runs on your device, so it has to be downloaded once: ${size(loading.bytes)}.`}
          </p>
          <button type="button" class="primary" onClick={() => loading.answer(true)}>
            {loading.reason === "unfinished" ? "Try again" : `Download ${size(loading.bytes)}`}
          </button>
          <FileButton pick="folder" onFiles={loading.answer}>
            Load from a folder
          </FileButton>
        </div>
      );
    case "failed": {
      const outdated = loading.failure.name === "SiteUpdated";
      return (
        <div class="banner error">
          <p role="alert">{loading.failure.message}</p>
          <button type="button" onClick={() => (outdated ? location.reload() : engine.retry())}>
            {outdated ? "Reload" : "Try again"}
          </button>
        </div>
      );
    }
    default: {
      const { stage, loaded, total } = loading;
      const counting = stage === "downloading" && total > 0;
      return (
        <div class="banner loading">
          <p role="status">
            {stage === "starting" ? "Starting Python and the model" : `Loading ${site.model.name}`}
          </p>
          {counting && <span class="figure">{`${size(loaded)} of ${size(total)}`}</span>}
          <progress aria-label="Loading" max={total || 1} value={loaded} />
        </div>
      );
    }
  }
}
