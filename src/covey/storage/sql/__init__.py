"""A model becomes one SQL query. Importing this package imports SQLGlot."""

from covey.storage.sql.query import faithfulness, model_sql

__all__ = ["faithfulness", "model_sql"]
