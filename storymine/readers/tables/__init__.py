"""Users' tables: their cells, the roles of their columns, and what spreadsheets do to them."""
