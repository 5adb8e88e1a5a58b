"""The OpenAI-compatible client and the scripted model."""
