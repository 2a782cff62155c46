"""The values inside a record, however a tool spells them."""
