"""One file a revision, named after it, so that the revisions can be listed without loading Alembic."""
