"""Learn: the lesson player as a page. app/server/lessons answers it."""
