// The figure of an exported HTML file.

import { mountFigure } from "./figure.js";

const { payload, theme, windows } = JSON.parse(document.getElementById("figure-data").textContent);
const exported = mountFigure(document.getElementById("figure"), { dark: theme === "dark", print: theme === "print" });
exported.show(payload).then(() => exported.restore({ windows }));
