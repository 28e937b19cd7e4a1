"""Reads what people bring (tables, folders, ZIPs, documents), and writes files whole or not at all."""
