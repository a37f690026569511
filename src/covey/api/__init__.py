"""`cluster`, `load` and `Result`: joins the stages, the report and the storage."""
