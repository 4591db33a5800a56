"""From a prompt's tokens to a reply's tokens, over any host."""
