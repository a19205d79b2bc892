// Templates that escape what they are given, and one table of named handlers.
class Markup {
  constructor(text) { this.text = text; }
}

function render(value) {
  if (value instanceof Markup) return value.text;
  if (Array.isArray(value)) return value.map(render).join("");
  return value === false || value == null ? "" : String(value).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);
}

export const html = (parts, ...values) => new Markup(parts.map((part, i) => part + render(values[i])).join(""));
export const $ = (selector) => document.querySelector(selector);
export const show = (selector, markup) => { $(selector).innerHTML = render(markup); };
export const money = (amount) => `€${amount.toFixed(2)}`;
export const options = (names, chosen) => names.map((name) => html`<option ${name === chosen && "selected"}>${name}</option>`);
export const closeButton = html`<button class="close" data-click="close" aria-label="Close">×</button>`;

let toastTimer;
export function toast(message) {
  $("#toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { $("#toast").textContent = ""; }, 2500);
}

// An element names its handler in data-click, data-change or data-submit, and the argument in data-value.
export const handlers = {
  close() { $("dialog[open]")?.close(); },
};

for (const type of ["click", "change", "submit"]) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest(`[data-${type}]`);
    if (!element) return;
    if (type === "submit") event.preventDefault();
    const value = type === "submit" ? Object.fromEntries(new FormData(element)) : element.dataset.value ?? element.value;
    handlers[element.dataset[type]](value, element);
  });
}
