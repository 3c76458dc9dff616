// The colours that a canvas paints with, other than its cells'.

export const FIGURE_THEMES = {
  light: { paper: "#ffffff", ink: "#10151c", faint: "#5b6472", hole: "#fbe3e1", holeLine: "#c6282899", accent: "#d1001f" },
  dark: { paper: "#14181f", ink: "#f2f4f8", faint: "#9aa4b2", hole: "#3a1c1e", holeLine: "#ff6b6b99", accent: "#ff3b52" },
  print: { paper: "#ffffff", ink: "#000000", faint: "#444444", holeLine: "#00000099", accent: "#000000" },
};
