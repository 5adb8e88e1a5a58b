"""The live path: the loop, the tools, and the one way to the motors."""
