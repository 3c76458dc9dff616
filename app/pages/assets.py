"""The files in static/."""

from ..figures.assets import STATIC, script, stylesheet

__all__ = ["STATIC", "script", "stylesheet"]
