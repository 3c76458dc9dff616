// A figure on a Panel page, with its charts drawn by Bokeh.

import { debounced, h } from "./dom.js";
import { mountFigure } from "./figure.js";

export function render({ model, el, view }) {
  const surfaces = [];
  const parked = el.appendChild(h("div", { className: "parked" }));
  const surfaceFor = (index) => (surfaces[index] ??= bokehSurface(index));

  // A chart's view and its figure come in either order. Bokeh lays out every view, so each is rendered at once.
  function attachCharts() {
    model.get_child("charts").forEach((chart, index) => {
      const holder = surfaceFor(index).element;
      if (!holder.parentNode) parked.append(holder);
      if (chart && chart.parentNode !== holder) holder.replaceChildren(chart);
    });
  }

  function bokehSurface(index) {
    const frame = () => {
      const plot = view.child_views[index] && view.owner.find_one_by_id(model.plot_ids[index]);
      if (!plot?.frame?.bbox.width) return null;
      const [outer, inner] = [plot.el.getBoundingClientRect(), plot.frame.bbox];
      return new DOMRect(outer.left + inner.left, outer.top + inner.top, inner.width, inner.height);
    };
    return { element: h("div", { className: "surface" }), show() {}, frame };
  }

  const settle = debounced(() => figure.settle(), 60); // By then Bokeh has moved its frames.
  model.on("after_layout", () => surfaces.length && settle());
  const tell = debounced(() => model.send_msg({ pick: figure.pick() }), 40);
  const figure = mountFigure(el, {
    dark: model.dark,
    onSelect: tell,
    surfaceFor,
    onPainted: () => surfaces.length && settle(),
  });
  // Bokeh measures all of a view's children at any resize, and fails on one that it has not yet laid out.
  const measure = Object.getPrototypeOf(view).measure_layout;
  view.measure_layout = () => {
    for (const chart of view.child_views) if (!chart.layout) chart.update_layout();
    measure.call(view);
  };

  function layOutCharts() {
    attachCharts();
    view.render_children();
    view.invalidate_layout();
    settle();
  }
  view.on_child_render("charts", layOutCharts);
  model.on("after_render", () => view.child_views.length && layOutCharts());
  attachCharts();
  model.send_msg({ mounted: true });
  model.on("payload", () => figure.show(model.payload));
  model.on("dark", () => figure.setDark(model.dark));
  model.on("notice", () => figure.setNotice(model.notice));
  // One message may bring a figure and its pin, in either order.
  model.on("pinned", () => queueMicrotask(() => figure.pin(model.pinned.pick)));
  figure.setNotice(model.notice);
  figure.show(model.payload);
  if (model.pinned.pick) figure.pin(model.pinned.pick);
}
