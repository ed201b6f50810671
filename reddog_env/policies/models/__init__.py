"""Models with Stable-Baselines3's `predict`, and what they were trained to see."""
