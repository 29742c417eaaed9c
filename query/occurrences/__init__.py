"""What every question is about: the places where a pattern stands, in some groups of documents."""
