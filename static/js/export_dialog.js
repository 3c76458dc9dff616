// The Export button and its dialog. The server draws the preview and the file.

import { press, shell } from "./acts.js";
import { debounced, h, inflate, saveFile } from "./dom.js";
import { askWhatIsShown, wishFor } from "./figure_shown.js";

const EMBEDDING = "The file will hold your whole source, with its comments and file names.";
const WIDTHS = [["column", "One column of a paper"], ["page", "Both columns"], ["full", "As large as the labels need"], ["120mm", ""], ["1200px", ""]];

function choice(options) {
  return h("select", {}, ...Object.entries(options).map(([value, text]) => h("option", { value }, text)));
}

function whatIsShown() {
  const { crops, picks } = askWhatIsShown();
  const spelt = ([name, [top, bottom, left, right]]) => `${name}=${Math.floor(top)}:${Math.ceil(bottom)},${Math.floor(left)}:${Math.ceil(right)}`;
  return { zoomed: Object.entries(crops).map(spelt).join(";"), picks };
}

// `known` is the server's list of formats.
function buildForm(known) {
  const tick = () => h("input", { type: "checkbox", defaultChecked: true });
  const fields = {
    view: h("select"),
    title: h("input"),
    caption: h("textarea", { rows: 3 }),
    theme: choice({ light: "Light", dark: "Dark", print: "Greyscale" }),
    labels: choice({ auto: "Where they fit", all: "Every cell", runs: "One for each run", none: "None" }),
    width: h("input", { placeholder: "suits a page", list: "widths" }),
    scale: h("input", { type: "number", min: 0.1, max: 16, step: "any", placeholder: "2" }),
    crop: h("input", { placeholder: "rows, columns: 0:32, 0:64", spellcheck: false }),
    zoomed: tick(),
    titled: tick(),
    captioned: tick(),
    legend: tick(),
    embed: h("input", { type: "checkbox" }),
  };
  const row = (name, text, className = "") => {
    fields[name].setAttribute("aria-label", text);
    const parts = fields[name].type === "checkbox" ? [fields[name], text] : [h("span", {}, text), fields[name]];
    return h("label", { className: `${className} ${fields[name].type === "checkbox" ? "tick" : ""}` }, ...parts);
  };
  const formats = Object.entries(known).map(([value, { title }]) => {
    return h("label", {}, h("input", { type: "radio", name: "format", value, defaultChecked: value === "svg" }), title);
  });
  const about = h("p", { className: "about wide" });
  const panels = h("div", { className: "panels wide", role: "group", "aria-label": "Panels" });
  const form = h(
    "form",
    { onsubmit: (event) => event.preventDefault(), autocomplete: "off" },
    row("view", "Picture", "wide"),
    h("div", { className: "formats wide", role: "radiogroup", "aria-label": "Format" }, ...formats),
    about,
    ...[row("theme", "Colours"), row("labels", "Labels"), row("width", "Width"), row("scale", "Scale")],
    ...[row("crop", "Crop", "wide"), row("zoomed", "Crop to the zoom on the page", "wide")],
    ...[row("titled", "With a title", "wide"), row("title", "Title", "wide bare")],
    ...[row("captioned", "With a caption", "wide"), row("caption", "Caption", "wide bare")],
    ...[row("legend", "With a legend"), row("embed", "Embed my source")],
    panels, // They arrive with the preview. As the last part, they move nothing that may be under the pointer.
    h("datalist", { id: "widths" }, ...WIDTHS.map(([value, label]) => h("option", { value, label }))),
  );
  return { form, fields, about, panels };
}

function buildDialog(model, el) {
  const { form, fields, about, panels } = buildForm(model.formats);
  const picture = h("img", { alt: "Preview", onload: () => (size.textContent = sizeText()) });
  const text = h("pre", { tabIndex: 0 });
  const preview = h("div", { className: "preview" });
  const problem = h("p", { className: "problem", role: "alert" });
  const size = h("span", { className: "size" });
  const save = h("button", { className: "primary", onclick: () => ask("download") }, "Download");
  const close = h("button", { onclick: () => dialog.close() }, "Close");
  const dialog = h("dialog", { "aria-label": "Export" }, h("h2", {}, "Export"), form, preview, h("footer", {}, problem, size, close, save));
  el.append(dialog);
  let shown = { zoomed: "", picks: [] };
  let wanted = ""; // The view to ask for.
  let kept = null; // The names of its panels, or null for all.

  const format = () => form.elements.format.value;
  const applies = (name) => model.formats[format()].options.includes(name);

  function sizeText() {
    const [width, height] = [picture.naturalWidth, picture.naturalHeight];
    const scale = format() === "png" ? Number(fields.scale.value) || 2 : 1;
    if (["pdf", "tex"].includes(format())) return `${(width / 96).toFixed(2)} × ${(height / 96).toFixed(2)} in`;
    return format() === "html" ? "" : `${Math.round(width * scale)} × ${Math.round(height * scale)} px`;
  }

  function ask(what) {
    const typed = (name) => fields[name].value.trim() || null;
    const options = {
      title: fields.titled.checked ? typed("title") : "",
      caption: fields.captioned.checked ? typed("caption") : "",
      legend: fields.legend.checked,
      embed: fields.embed.checked,
      panels: kept,
      scale: typed("scale") && Number(typed("scale")),
      ...Object.fromEntries(["theme", "labels", "width", "crop"].map((name) => [name, typed(name)])),
    };
    for (const name in options) if (!applies(name)) delete options[name];
    if (what === "preview") preview.classList.add("waiting");
    else Object.assign(save, { disabled: true, textContent: "Drawing…" });
    const zoomed = fields.zoomed.checked ? shown.zoomed : "";
    press(model, { ask: what, view: wanted, format: format(), options, zoomed, picks: shown.picks });
  }

  const refresh = debounced(() => ask("preview"), 200);
  function changed() {
    const governs = { titled: "title", captioned: "caption", zoomed: "crop" };
    for (const [name, field] of Object.entries(fields)) {
      field.disabled = name !== "view" && !applies(governs[name] ?? name);
      field.title = field.disabled ? `${model.formats[format()].title} has no such option` : "";
    }
    fields.title.disabled ||= !fields.titled.checked;
    fields.caption.disabled ||= !fields.captioned.checked;
    fields.zoomed.parentNode.hidden = !shown.zoomed;
    panels.inert = !applies("panels");
    about.textContent = applies("embed") && fields.embed.checked ? EMBEDDING : model.formats[format()].purpose;
    refresh();
  }
  form.oninput = (event) => {
    if (event.target === fields.view) [wanted, kept] = [fields.view.value, null];
    if (panels.contains(event.target)) {
      event.target.checked ||= !panels.querySelector(":checked"); // At least one panel stays checked.
      kept = [...panels.querySelectorAll(":checked")].map((box) => box.value);
    }
    changed();
  };

  function listPanels(listed) {
    if (panels.dataset.listed === JSON.stringify(listed)) return;
    panels.dataset.listed = JSON.stringify(listed);
    if (!listed.some(([name]) => kept?.includes(name))) kept = null;
    const box = ([value, title]) => {
      const input = h("input", { type: "checkbox", value, checked: !kept || kept.includes(value) });
      return h("label", { className: "tick", title }, input, h("i", {}, title));
    };
    panels.replaceChildren(...(listed.length > 1 ? listed.map(box) : []));
  }

  async function showPreview(reply) {
    preview.classList.remove("waiting");
    preview.classList.toggle("stale", Boolean(reply.problem));
    if (reply.problem) return;
    listPanels(reply.panels);
    fields.title.placeholder = reply.title;
    fields.caption.placeholder = reply.caption;
    size.textContent = "";
    if (!reply.picture) return preview.replaceChildren(Object.assign(text, { textContent: reply.text }));
    const blob = new Blob([await inflate(reply.picture).arrayBuffer()], { type: "image/svg+xml" });
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(blob);
    preview.replaceChildren(picture);
  }

  model.on("msg:custom", (reply) => {
    if (reply.views) {
      const same = reply.views.join("\n") === [...fields.view].map((option) => option.value).join("\n");
      if (!same) fields.view.replaceChildren(...reply.views.map((value) => h("option", { value }, value)));
      if (!reply.views.includes(wanted)) wanted = reply.view;
      fields.view.value = wanted;
      if (!reply.views.length) preview.replaceChildren();
      return;
    }
    problem.textContent = reply.problem ? reply.problem[0].toUpperCase() + reply.problem.slice(1) : "";
    if (reply.answers === "preview") return showPreview(reply);
    Object.assign(save, { disabled: false, textContent: "Download" });
    if (reply.data) saveFile(reply.name, reply.data);
  });

  let adopted = 0;
  let subject = null; // What the title, the caption and the crop were written for.
  return function open() {
    const { view, options = {}, number = 0 } = model.reopened;
    if (number !== adopted) {
      form.reset();
      for (const name in options) if (fields[name] && name !== "crop") fields[name][typeof options[name] === "boolean" ? "checked" : "value"] = options[name];
      [fields.titled.checked, fields.captioned.checked] = [options.title !== "", options.caption !== ""];
      [wanted, kept, adopted, subject] = [view, options.panels?.split(",") ?? null, number, model.reopened.subject];
    }
    if (subject !== shell().subject) {
      for (const name of ["title", "caption", "crop"]) fields[name].value = "";
      [kept, subject] = [null, shell().subject];
    }
    fields.embed.checked = false; // The source may have changed since the user agreed to embed it.
    shown = whatIsShown();
    delete panels.dataset.listed;
    preview.replaceChildren();
    dialog.showModal();
    changed();
    refresh.flush();
  };
}

export function render({ model, el }) {
  model.on("reopened", () => wishFor(model.reopened));
  let open = null; // The dialog is built when it is first wanted.
  el.append(h("button", { className: "opener", onclick: () => shell().needsServer(() => (open ??= buildDialog(model, el))()) }, "Export"));
}
