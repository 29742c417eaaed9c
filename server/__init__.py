"""HTTP: the routes, their guard, confined SQL and the page."""
