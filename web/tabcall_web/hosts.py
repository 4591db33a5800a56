"""The headers that a site is best served with, and the files from which static hosts read them."""

import json

ISOLATION = {"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp"}
"""Browsers give threads only to pages that have these headers."""


def host_files(title: str) -> dict[str, str]:
    """By name. They are for Cloudflare Pages and Netlify, Hugging Face Spaces, Vercel, and GitHub Pages."""
    headers = [f"  {name}: {value}" for name, value in ISOLATION.items()]
    space = [f"title: {json.dumps(title, ensure_ascii=False)}", "sdk: static", "custom_headers:"]
    vercel = [{"source": "/(.*)", "headers": [{"key": k, "value": v} for k, v in ISOLATION.items()]}]
    return {
        "_headers": "\n".join(["/*", *headers, ""]),
        "README.md": "\n".join(["---", *space, *map(str.lower, headers), "---", ""]),
        "vercel.json": json.dumps({"headers": vercel}, indent=2) + "\n",
        ".nojekyll": "",
    }
