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
export function debounced(action, milliseconds) {
  let timer = null;
  const run = () => {
    timer = null;
    action();
  };
  const call = () => {
    clearTimeout(timer);
    timer = setTimeout(run, milliseconds);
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

export function inflate(bytes) {
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// The reverse of `pack` in app/pages/payload.py.
export async function unpack(bytes) {
  const numbers = new Int32Array(await inflate(bytes).arrayBuffer());
  for (let i = 1; i < numbers.length; i++) numbers[i] += numbers[i - 1];
  return numbers;
}
