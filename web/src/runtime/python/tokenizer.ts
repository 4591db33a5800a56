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

/** From the text of a bundle's `tokenizer.json`. */
export function loadTokenizer(json: string): { encode(text: string): Int32Array } {
  const tokenizer = new Tokenizer(JSON.parse(json), {});
  splitAsRustDoes(tokenizer.pre_tokenizer as Splitter | null);
  return {
    encode: (text) => Int32Array.from(tokenizer.encode(text, { add_special_tokens: false }).ids),
  };
}
