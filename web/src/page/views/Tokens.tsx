/** A reply token by token, and for the selected one, what else the model weighed. */

import { useSignal } from "@preact/signals";
import type { Token } from "../work/format";

type Origin = Token["source"] | "steered";

const ORIGINS: Record<Origin, { short: string; long: string }> = {
  chosen: { short: "by the model", long: "The model chose this token." },
  forced: { short: "by the grammar", long: "Nothing else could come here, so the model was not asked." },
  drafted: { short: "guessed, then checked", long: "This token was guessed ahead, and the model agreed." },
  steered: { short: "by the question’s words", long: "The question’s words decided this token." },
};

const MOVES: Record<string, number> = {
  ArrowLeft: -1,
  ArrowUp: -1,
  ArrowRight: 1,
  ArrowDown: 1,
  Home: -Infinity,
  End: Infinity,
};

function originOf(token: Token): Origin {
  return token.steered ? "steered" : token.source;
}

function visible(text: string): string {
  return text.replaceAll(" ", "␣").replaceAll("\n", "↵") || "…"; // Part of a character has no text of its own.
}

export function Tokens({ tokens }: { tokens: Token[] }) {
  const picked = useSignal<number | null>(null);
  const firstWeighed = tokens.findIndex((token) => token.alternatives.length);
  const selected = picked.value ?? Math.max(firstWeighed, 0);
  const token = tokens[selected];

  function onKeyDown(event: KeyboardEvent): void {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    picked.value = Math.min(Math.max(selected + move, 0), tokens.length - 1);
    document.getElementById(`token-${picked.value}`)?.scrollIntoView({ block: "nearest" });
  }

  function onClick({ target }: MouseEvent): void {
    const { index } = (target as HTMLElement).dataset;
    if (index) picked.value = Number(index);
  }

  if (!token) return null;
  return (
    <section>
      <h3>Output</h3>
      <ul class="legend">
        {Object.entries(ORIGINS).map(
          ([origin, { short }]) =>
            (origin !== "steered" || tokens.some(({ steered }) => steered)) && (
              <li key={origin}>
                <span class={origin}>{origin}</span> {short}
              </li>
            ),
        )}
      </ul>
      <div
        class="sheet tokens"
        role="listbox"
        aria-label="Output tokens"
        aria-orientation="horizontal"
        aria-activedescendant={`token-${selected}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onClick={onClick}
      >
        {tokens.map((each, index) => (
          // biome-ignore lint/a11y/useFocusableInteractive: the list keeps the focus, and names its active option.
          <span
            key={index}
            id={`token-${index}`}
            role="option"
            aria-label={`${visible(each.text)}, ${originOf(each)}`}
            aria-selected={index === selected}
            data-index={index}
            class={each.control ? `${originOf(each)} control` : originOf(each)}
          >
            {each.text.replaceAll("\n", "↵\n") || "…"}
          </span>
        ))}
      </div>
      <Weighed token={token} />
    </section>
  );
}

function Weighed({ token }: { token: Token }) {
  return (
    <div class="weighed">
      <p class="note">
        <code class={originOf(token)}>{visible(token.text)}</code> {ORIGINS[originOf(token)].long}
        {token.steered && ` ${token.steered}`}
        {token.source !== "forced" && ` Pass ${token.forward_pass}.`}
      </p>
      <ul aria-label="Alternatives">
        {token.alternatives.map(({ text, probability, allowed }, index) => (
          <li key={index}>
            <code>{allowed ? visible(text) : <s>{visible(text)}</s>}</code>
            {allowed ? (
              <span class="share" style={{ width: `${probability * 100}%` }} />
            ) : (
              <span class="note error">struck out by the grammar</span>
            )}
            <span class="figure">{(probability * 100).toFixed(1)}%</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
