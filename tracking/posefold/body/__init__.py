"""The skeleton, its shape, and drawing it into a camera."""
