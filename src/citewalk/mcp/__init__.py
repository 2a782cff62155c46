"""The Model Context Protocol server behind `citewalk mcp`."""
