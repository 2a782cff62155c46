"""Answers factual questions from papers, with a language model or an extractive reader."""
