"""The native host: back ends and the command line."""
