"""Alembic revisions in explicit SQL: the only source of the schema."""
