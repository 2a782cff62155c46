"""A library in an OpenSearch index. Needs the `opensearch` extra."""
