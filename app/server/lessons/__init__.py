"""The lesson player's side of the server. Learn and rooms share one websocket, with no Panel session."""
