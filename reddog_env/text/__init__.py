"""Decisions under odds for language models: questions in words, with every answer's exact worth."""

from reddog_env.text.posing import Question, questions
from reddog_env.text.scoring import TextGrade, grade, reward

__all__ = ["Question", "TextGrade", "grade", "questions", "reward"]
