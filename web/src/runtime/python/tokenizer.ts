import { Tokenizer } from "@huggingface/tokenizers";

interface Splitter {
  config?: { type: string; individual_digits?: boolean };
  pattern?: RegExp;
  tokenizers?: (Splitter | null)[];
}

/**
 * @huggingface/tokenizers 0.2.0 writes two of its patterns with JavaScript's `\s` and `\d`. The Rust
 * library, which models were trained with, means Unicode's white space and all of its numerals.
 */
function splitAsRustDoes(splitter: Splitter | null): void {
  if (!splitter) return;
  splitter.tokenizers?.forEach(splitAsRustDoes);
  if (splitter.pattern && ["ByteLevel", "Digits"].includes(splitter.config?.type ?? "")) {
    const source = splitter.pattern.source
      .replaceAll("\\s", "\\p{White_Space}")
      .replaceAll("\\S", "\\P{White_Space}")
      .replaceAll("\\d", "\\p{N}");
    splitter.pattern = new RegExp(source, "gu");
  }
}

/** Of the library's BPE model. It takes three times as long to build them as we take to fill them from lists. */
interface Tables {
  tokens_to_ids: Map<string, number>;
  bpe_ranks: Map<string, number>;
  unk_token_id: number | undefined;
}

function listed(table: Map<string, number>): string[] {
  const keys: string[] = [];
  for (const [key, at] of table) keys[at] = key;
  return keys;
}

function fill(table: Map<string, number>, keys: (string | null)[]): void {
  for (const [at, key] of keys.entries()) if (key !== null) table.set(key, at);
}

/** From the text of a bundle's `tokenizer.json` to one for `loadTokenizer`. */
export function prepareTokenizer(json: string): string {
  const definition = JSON.parse(json);
  const { tokens_to_ids, bpe_ranks } = new Tokenizer(definition, {}).model as unknown as Tables;
  const emptied = { ...definition, model: { ...definition.model, vocab: {}, merges: [] } };
  return JSON.stringify([emptied, listed(tokens_to_ids), listed(bpe_ranks)]);
}

export function loadTokenizer(prepared: string): { encode(text: string): Int32Array } {
  const [definition, tokens, merges] = JSON.parse(prepared);
  const tokenizer = new Tokenizer(definition, {});
  const model = tokenizer.model as unknown as Tables;
  fill(model.tokens_to_ids, tokens);
  fill(model.bpe_ranks, merges);
  model.unk_token_id = model.tokens_to_ids.get(definition.model.unk_token);
  splitAsRustDoes(tokenizer.pre_tokenizer as Splitter | null);
  return { encode: (text) => Int32Array.from(tokenizer.encode(text, { add_special_tokens: false }).ids) };
}
