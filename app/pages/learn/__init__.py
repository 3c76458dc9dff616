"""Learn, and the pages of a room. One player in the browser serves both, over a websocket of its own."""
