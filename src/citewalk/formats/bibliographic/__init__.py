"""What databases and reference managers export."""
