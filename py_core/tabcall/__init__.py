"""Function calling with a small language model, natively or inside a browser tab."""
