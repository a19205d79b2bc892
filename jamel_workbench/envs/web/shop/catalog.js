// The front page: search, filters, sorting and pages.
import { picture, plants } from "./plants.js";
import { $, handlers, html, money, options, show, toast } from "./ui.js";

const PAGE_SIZE = 8;
const saved = new Set();
const blank = () => ({ query: "", kind: "All", light: "Any light", order: "Featured", flags: new Set(), page: 0 });
let view = blank();

const orders = {
  Featured: (a, b) => a.id - b.id,
  "Lowest price": (a, b) => a.price - b.price,
  "Highest price": (a, b) => b.price - a.price,
  "Best rated": (a, b) => b.rating - a.rating,
  Name: (a, b) => a.name.localeCompare(b.name),
};
const flags = {
  "Pet safe": (plant) => plant.petSafe,
  "On sale": (plant) => plant.discount > 0,
  "In stock": (plant) => plant.stock > 0,
  Saved: (plant) => saved.has(plant.id),
};

function matches(plant) {
  if (view.kind !== "All" && plant.kind !== view.kind) return false;
  if (view.light !== "Any light" && plant.light !== view.light) return false;
  if (view.query && !`${plant.name} ${plant.kind}`.toLowerCase().includes(view.query.toLowerCase())) return false;
  return [...view.flags].every((flag) => flags[flag](plant));
}

export const card = (plant) => html`<article>
  <button class="plant" data-click="openPlant" data-value="${plant.id}" aria-label="View ${plant.name}">
    ${picture(plant)}<strong>${plant.name}</strong>
    <span>${money(plant.price)} ${plant.discount > 0 && html`<s>${money(plant.listed)}</s>`}<small>★ ${plant.rating}</small></span>
  </button>
  ${plant.stock === 0 ? html`<mark>Sold out</mark>` : plant.discount > 0 && html`<mark>−${plant.discount}%</mark>`}
  <button class="heart" data-click="save" data-value="${plant.id}" aria-label="Save ${plant.name}"
    aria-pressed="${String(saved.has(plant.id))}">♥</button>
</article>`;

const nothingFound = () => html`<div class="empty"><h2>No plants match${view.query && ` “${view.query}”`}</h2>
  <button data-click="clearFilters">Clear filters</button></div>`;

export function showCatalog() {
  const found = plants.filter(matches).sort(orders[view.order]);
  const first = view.page * PAGE_SIZE;
  show("main", html`<div class="catalog"><aside aria-label="Filters">
      <h3>Plants</h3>
      ${["All", "Ferns", "Cacti", "Flowers", "Leafy"].map((kind) => html`<button class="tab" data-click="filterKind"
        data-value="${kind}" aria-pressed="${String(kind === view.kind)}">${kind}</button>`)}
      <h3>Only</h3>
      ${Object.keys(flags).map((flag) => html`<label><input type="checkbox" data-change="toggleFlag" value="${flag}"
        ${view.flags.has(flag) && "checked"}> ${flag}</label>`)}
      <select aria-label="Light" data-change="filterLight">${options(["Any light", "Sun", "Bright", "Shade"], view.light)}</select>
    </aside><section>
      <div class="row"><h1>${found.length} ${found.length === 1 ? "plant" : "plants"} for your home</h1>
        ${view.page > 0 && html`<button data-click="turnPage" data-value="-1">Previous page</button>`}
        ${first + PAGE_SIZE < found.length && html`<button data-click="turnPage" data-value="1">Next page</button>`}
        <select aria-label="Sort by" data-change="sort">${options(Object.keys(orders), view.order)}</select></div>
      ${found.length ? html`<div class="grid">${found.slice(first, first + PAGE_SIZE).map(card)}</div>` : nothingFound()}
    </section></div>`);
}

function change(changes) {
  Object.assign(view, { page: 0 }, changes);
  if (location.hash.length > 2) location.hash = "#/";
  else showCatalog();
}

const toggle = (set, item) => !set.delete(item) && Boolean(set.add(item));

Object.assign(handlers, {
  search({ query }) { change({ query: query.trim() }); },
  filterKind(kind) { change({ kind }); },
  filterLight(light) { change({ light }); },
  sort(order) { change({ order }); },
  turnPage(step) { change({ page: view.page + Number(step) }); },
  toggleFlag(flag) { toggle(view.flags, flag); change({}); },
  clearFilters() { $("#search").reset(); view = blank(); showCatalog(); },
  save(id, heart) {
    const added = toggle(saved, Number(id));
    heart.setAttribute("aria-pressed", added);
    toast(added ? `Saved ${plants[id].name}` : `${plants[id].name} is no longer saved`);
  },
});
