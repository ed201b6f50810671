"""Learners without a network, each short enough to read in a lesson.

A learner is a generator, `learn(envs, steps, seed, **settings)`. It plays `envs`, a Gymnasium
vector env in same-step mode, and yields its current policy after each update. Whoever runs it
stops asking after `steps` hands.
"""
