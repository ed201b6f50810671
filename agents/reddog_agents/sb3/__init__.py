"""All that touches Stable-Baselines3. Its modules load torch, but for `unpickling`."""
