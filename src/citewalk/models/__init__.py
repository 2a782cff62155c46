"""Encoders on ONNX Runtime, and language models."""
