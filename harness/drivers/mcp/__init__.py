"""An agent over MCP as the driver. Only `server` needs the `mcp` extra."""
