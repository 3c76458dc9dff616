"""The engine. It imports neither Panel, Bokeh nor the app."""
