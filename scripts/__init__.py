"""Set-up for a checkout. It runs before anything is installed, so it uses the standard library alone."""
