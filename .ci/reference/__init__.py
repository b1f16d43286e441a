"""Makes the API reference in docs/reference/ from the public headers."""
