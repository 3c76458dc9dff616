// Small helpers for the components. Text only ever enters the page as text nodes.

export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("aria-") || name === "role" || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children);
  return element;
}

// Run `action` once calls have stopped for a moment; `flush` runs a waiting call now.
// If `eager()`, the first call after a pause does not wait.
export function debounced(action, milliseconds, eager = () => false) {
  let timer = null;
  let calledAt = -Infinity;
  let hurried = false;
  const run = () => {
    timer = null;
    hurried = false;
    action();
  };
  const call = () => {
    clearTimeout(timer);
    hurried ||= performance.now() - calledAt > milliseconds && eager();
    calledAt = performance.now();
    timer = setTimeout(run, milliseconds);
    if (hurried) queueMicrotask(call.flush);
  };
  call.cancel = () => {
    clearTimeout(timer);
    timer = null;
  };
  call.flush = () => {
    if (timer === null) return;
    clearTimeout(timer);
    run();
  };
  return call;
}

// A projector enlarges pictures with CSS zoom, which pointer events and bounding boxes know nothing of.
export const zoomOf = (element) => element.currentCSSZoom ?? 1;

export function inflate(bytes) {
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

export function saveBlob(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Have the browser download deflated bytes.
export const saveFile = async (name, data) => saveBlob(name, await inflate(data).blob());

export const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

// The reverse of `pack` in app/widgets/payload.py.
export async function unpack(bytes) {
  const numbers = new Int32Array(await inflate(bytes).arrayBuffer());
  for (let i = 1; i < numbers.length; i++) numbers[i] += numbers[i - 1];
  return numbers;
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain http on a LAN has no clipboard API.
  const field = h("textarea", { value: text });
  document.body.append(field);
  field.select();
  const done = document.execCommand("copy");
  field.remove();
  if (!done) throw new Error("not copied");
}

// `text()` gives or promises what to copy, or throws a RangeError that says why not.
export function copyButton(label, text, name = label) {
  const button = h("button", { "aria-label": name }, label);
  button.onclick = async () => {
    try {
      await copy(await text());
      button.textContent = "Copied";
    } catch (error) {
      button.textContent = error instanceof RangeError ? error.message : "Copy it by hand";
    }
    setTimeout(() => (button.textContent = label), 2500);
  };
  return button;
}

export const TEXT_LIMIT = 4 * 2 ** 20;

const SOURCE = /\.(h|hh|hpp|hxx|c|cc|cpp|cxx|hip|cu|cuh|inc|inl|py|mojo|mlir|ttgir)$/;

// The source files in a dropped folder, each named by its path. It stops once they are past the limit.
async function filesIn(folder, found = Object.assign([], { bytes: 0 })) {
  const reader = folder.createReader();
  const batch = () => new Promise((resolve) => reader.readEntries(resolve, () => resolve([])));
  for (let entries; found.bytes <= TEXT_LIMIT && (entries = await batch()).length; ) {
    for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
      if (entry.isDirectory) await filesIn(entry, found);
      else if (SOURCE.test(entry.name)) {
        const file = await new Promise((resolve) => entry.file(resolve, () => resolve(null)));
        if (file) found.push(new File([file], entry.fullPath.slice(1)));
        found.bytes += file?.size ?? 0;
      }
    }
  }
  return found;
}

// A folder with no source stays as it is, and so cannot be read.
async function dropped({ items, files }) {
  const entries = [...items].filter((item) => item.kind === "file").map((item) => item.webkitGetAsEntry());
  const each = [...files].map(async (file, at) => {
    const inner = entries[at]?.isDirectory ? await filesIn(entries[at]) : [];
    return inner.length ? inner : [file];
  });
  return (await Promise.all(each)).flat();
}

// [[name, base64 or null], ...], cut off just past the limit: an export's source is at its start.
export async function readFiles(list) {
  let room = TEXT_LIMIT + 1;
  const read = (file) => {
    const head = file.slice(0, room);
    room -= head.size;
    return new Promise((resolve) => {
      const reader = new FileReader();
      reader.onerror = () => resolve([file.name, null]);
      reader.onload = () => resolve([file.name, reader.result.split(",")[1] ?? ""]);
      reader.readAsDataURL(head);
    });
  };
  return Promise.all([...list].map(read));
}

// Take files that are dropped on `target`. An element sees them before its children and the window.
export function onFiles(target, take) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    const handle = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      target.classList?.toggle("dropping", type === "dragover");
      if (type === "drop") dropped(event.dataTransfer).then(readFiles).then(take);
    };
    target.addEventListener(type, handle, target !== window);
  }
}
