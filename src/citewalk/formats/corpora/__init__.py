"""Collections of papers for research, and the native format."""
