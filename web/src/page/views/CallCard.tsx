/** A call: what the model asked for, the user's say in it, and what came back. */

import { useSignal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Approval, Image } from "../../runtime/api";
import { indented, isObject, parseExact, plain } from "../text/json";
import type { Call } from "../work/format";
import { download, LongText } from "./controls";

type Status = [label: string, tone: "busy" | "good" | "warning" | "bad" | "plain"];

const NOT_RUN: Status = ["Not run", "plain"];

/** While the run goes on, and once it is over. */
const STATUSES: Record<Call["status"], [Status, Status?]> = {
  writing: [["Writing", "busy"], NOT_RUN],
  written: [["Waiting", "busy"], NOT_RUN],
  asking: [["Needs approval", "warning"], NOT_RUN],
  running: [
    ["Running", "busy"],
    ["Outcome unknown", "warning"],
  ],
  ok: [["Done", "good"]],
  invalid: [["Invalid", "bad"]],
  refused: [["Refused", "plain"]],
  failed: [["Failed", "bad"]],
};

interface Props {
  call: Call;
  going: boolean;
  decide(approval: Approval): void;
}

export function CallCard({ call, going, decide }: Props) {
  const [during, after = during] = STATUSES[call.status];
  const [label, tone] = going ? during : after;
  return (
    <div class="call" data-tone={tone}>
      <div class="call-head">
        <span class="caption">Call</span>
        <code class="name">{call.name || "unreadable"}</code>
        {call.edited && <span class="tag">Edited by you</span>}
        <span class="status">{label}</span>
      </div>
      {going && call.status === "asking" ? (
        <Approver call={call} decide={decide} />
      ) : (
        <Arguments json={call.arguments} />
      )}
      {!going && call.status === "running" && (
        <p class="result note">It was interrupted, and may have done some or all of its work.</p>
      )}
      {(call.result || call.images.length > 0) && (
        <div class="result">
          <span class="caption">Result</span>
          <LongText text={call.result} />
          {call.images.map((image, index) => (
            <Figure key={index} image={image} name={`${call.name}-${index + 1}`} />
          ))}
        </div>
      )}
    </div>
  );
}

/** As the model wrote them, except that code is easier to read without its `\n`. */
function Arguments({ json }: { json: string }) {
  const parsed = useMemo(() => parseExact(json), [json]);
  if (!isObject(parsed) || !Object.values(parsed).some((value) => plain(value).includes("\n"))) {
    return <LongText class="arguments" text={json} />;
  }
  return (
    <dl class="arguments">
      {Object.entries(parsed).map(([name, value]) => (
        <div key={name}>
          <dt class="caption">{name}</dt>
          <dd>
            <LongText text={plain(value)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Approver({ call, decide }: Omit<Props, "going">) {
  const written = useMemo(() => indented(call.arguments), [call.arguments]);
  const text = useSignal(written);
  const valid = isObject(parseExact(text.value));
  const group = useRef<HTMLFieldSetElement>(null);
  // The group takes the focus, not a button: a keystroke meant for the message box must approve nothing.
  useEffect(() => group.current?.focus(), []);
  const answer = (approval: Approval) => {
    document.getElementById("conversation")?.focus();
    decide(approval);
  };
  return (
    <fieldset ref={group} class="approver" tabIndex={-1} aria-label={`Approve the call to ${call.name}`}>
      <textarea
        aria-label="Arguments"
        aria-invalid={!valid}
        spellcheck={false}
        rows={written.split("\n").length}
        value={text}
        onInput={(event) => (text.value = event.currentTarget.value)}
      />
      <div class="actions">
        <button
          type="button"
          class="primary"
          disabled={!valid}
          onClick={() => answer(text.value === written || text.value)}
        >
          Run
        </button>
        <button type="button" onClick={() => answer(false)}>
          Refuse
        </button>
        <span class={valid ? "note" : "note error"} role="status">
          {valid ? "You can edit the arguments first." : "The arguments must be a JSON object."}
        </span>
      </div>
    </fieldset>
  );
}

/** In an `<img>`, an SVG can neither run script nor load anything. */
function Figure({ image: { data, media_type }, name }: { image: Image; name: string }) {
  const fileName = `${name}.${media_type.replace(/^image\/|\+.*/g, "")}`;
  return (
    <figure>
      <img src={`data:${media_type};base64,${data}`} alt={`Figure ${name}`} />
      <button type="button" class="link" onClick={() => download(fileName, Uint8Array.fromBase64(data))}>
        Download {fileName}
      </button>
    </figure>
  );
}
