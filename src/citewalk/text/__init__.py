"""Sentences, terms and passages, for the library, search and questions."""
