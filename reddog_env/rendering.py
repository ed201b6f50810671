"""Render modes."""

from typing import Any

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2}


class Renderer:
    def __init__(self, mode: str | None) -> None:
        self.mode = mode

    def render(self, scene: Any) -> Any:
        raise NotImplementedError

    def close(self) -> None:
        pass
