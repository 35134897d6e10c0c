"""What the what-if pages, their commands and the report share: sentences, tables and controls."""
