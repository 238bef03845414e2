"""The jobs that commands and integrations run."""
