// Timers that run inside the page, so that the driver's own delays do not count.

const frame = () => new Promise(requestAnimationFrame);

const changed = (element, options) =>
  new Promise((resolve) => {
    const observer = new MutationObserver(() => resolve(observer.disconnect()));
    observer.observe(element, options);
  });

// From an action to the first frame after the page has changed.
async function untilShown(action, element, options) {
  await new Promise((resolve) => setTimeout(resolve, 300 + 17 * Math.random()));
  const start = performance.now();
  const shown = changed(element, options);
  action();
  await shown;
  await frame();
  return performance.now() - start;
}

window.timers = {
  edit(code, views, text) {
    const { editor } = code.env;
    const digit = editor.find(/(?<=K1 = )\d/, { regExp: true });
    return untilShown(() => editor.session.replace(digit, text), views, { attributeFilter: ["data-drawn"] });
  },

  // Edit 3.6 MB of text twice a second, for ever.
  pester(code) {
    const { session } = code.env.editor;
    session.insert({ row: 0, column: 0 }, "constexpr int unused = (1 + 2) * 3;\n".repeat(100_000));
    setInterval(() => session.insert({ row: 0, column: 0 }, " "), 500);
  },

  echo(input, pane, text) {
    const type = () => {
      input.value = text;
      for (const name of ["input", "change"]) input.dispatchEvent(new Event(name, { bubbles: true }));
    };
    return untilShown(type, pane.shadowRoot, { childList: true, subtree: true, characterData: true });
  },

  // The time that each of some pointer events keeps the page busy, up to the pixels being there.
  async point(stage, type, count) {
    const box = stage.getBoundingClientRect();
    const times = [];
    for (let i = 0; i < count; i++) {
      const at = { clientX: box.x + box.width * (0.2 + (0.6 * i) / count), clientY: box.y + box.height * (0.2 + (0.6 * i) / count) };
      await frame();
      let start = performance.now();
      stage.dispatchEvent(type === "wheel" ? new WheelEvent(type, { ...at, deltaY: -40 }) : new PointerEvent(type, at));
      let busy = performance.now() - start;
      if (type === "wheel") {
        // It paints in the next frame, before the callback that is asked for here.
        await frame();
        busy += performance.now() - document.timeline.currentTime;
      }
      times.push(busy);
    }
    return times;
  },
};
