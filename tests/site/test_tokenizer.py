"""The page's tokenizer gives the ids that the native one gives."""

import random
import subprocess
import unicodedata
from pathlib import Path

import pytest

from support.models import REAL_MODEL
from support.tiny import tiny_checkpoint
from tabcall_export.checkpoint import Checkpoint
from tabcall_native.tokenizer import PlainTokenizer

WEB = Path(__file__).parents[2] / "web"
CONTROLS = ["<|im_end|>", "<|im_start|>system", "<|endoftext|>", "<tool_call>", "</think>", "<repo_name>"]
SPACES = list(" \t\n\r\v\f\x1c\x85\xa0\u1680\u180e\u2003\u200b\u2028\u202f\u3000\ufeff")
WRITTEN = [
    "",
    "👩🏽‍🚀 🇮🇪 ❤️ 1️⃣ 🫠",
    "東京の天気は？ 明天会下雨吗。 안녕하세요 １２３ 〇七",
    "def f(x):\r\n\treturn x['a']**2  # 100%\n\n\n    pass \\u00e9",
    "I'M sure they'LL say it's o'clock, isn’t it",
    "e\u0301 \u212b \u1100\u1161 ﬁ İß ٣٤٥ ३४ x² ½ Ⅳ مرحبا",
    "1234567 * 8765432 = 10,821,513,087,944.5e-3",
    "constructor __proto__ toString \x00\x04\x7f\ufffd",
    " " * 300 + "a" * 3000,
]


def texts():
    chance = random.Random(0)
    pieces = [*CONTROLS, *SPACES, *SPACES, *" ".join(WRITTEN[:-1]).split(" ")]
    mixed = ["".join(chance.choices(pieces, k=chance.randint(1, 12))) for _ in range(2000)]
    assigned = [c for c in map(chr, range(0x20000)) if unicodedata.category(c) not in ("Cn", "Cs", "Co")]
    every_character = [
        "".join(f"a{c} {c}1" for c in assigned[at : at + 20]) for at in range(0, len(assigned), 20)
    ]
    return WRITTEN + CONTROLS + mixed + every_character


@pytest.fixture(scope="module")
def script():
    build = """process.stdout.write(require("esbuild").buildSync({
      entryPoints: ["src/runtime/python/tokenizer.ts"], bundle: true, globalName: "ours", write: false,
    }).outputFiles[0].text)"""
    return subprocess.check_output(["node", "--input-type=commonjs", "-e", build], cwd=WEB, encoding="utf-8")


@pytest.mark.parametrize("model", [tiny_checkpoint, lambda: REAL_MODEL], ids=["qwen3", "real"])
def test_both_tokenizers_give_the_same_ids(page, script, model):
    checkpoint, cases = Checkpoint.open(model()), texts()
    page.add_script_tag(content=script)
    encode = """([definition, texts]) => {
      const {encode} = ours.loadTokenizer(ours.prepareTokenizer(definition));
      return texts.map((text) => encode(text).join(" "));
    }"""
    in_page = [[*map(int, ids.split())] for ids in page.evaluate(encode, [checkpoint.plain_tokenizer, cases])]
    native = PlainTokenizer(checkpoint.plain_tokenizer)
    assert [text for text, ids in zip(cases, in_page, strict=True) if ids != native.encode(text)] == []
    assert not set(checkpoint.card.added_tokens.values()) & {token for ids in in_page for token in ids}
