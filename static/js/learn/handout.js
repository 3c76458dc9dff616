// A handout's pictures. Each is mounted when it nears the screen, since a whole course has over a hundred.

import { mountFigure } from "../figure.js";

const waiting = new Set(document.querySelectorAll(".live"));

function mountOnce(element) {
  if (waiting.delete(element)) mountFigure(element).show(JSON.parse(element.firstChild.textContent));
}

const nearing = new IntersectionObserver((entries) => entries.forEach((entry) => entry.isIntersecting && mountOnce(entry.target)), { rootMargin: "100%" });
waiting.forEach((element) => nearing.observe(element));
