"""Grades, grading sheets, and what a blind grader may see."""
