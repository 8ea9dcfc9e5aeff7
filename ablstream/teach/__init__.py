"""Answers as people write them: files, checks, suggestions and test scores."""
