"""The command line: flags in, terminal output out."""
