"""A thin method for each question, whose signature and docstring also make its command and its route.

Modules that only some questions need are imported where they are used, so that a one-word query starts quickly.
"""
