"""What people do with a run: deciding, asking why, and reporting."""
