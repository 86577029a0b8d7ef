"""The files beneath a Delta table: listing them, checking them and dropping old versions."""
