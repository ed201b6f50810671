"""Small tables of choices that any correct learner gets right, and an env that notes its actions.

This folder is copied into the Python of a script that is diagnosed. So its files import only each
other and NumPy, and keep to Python 3.8.
"""
