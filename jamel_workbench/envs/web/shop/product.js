// One plant, in a modal with tabs.
import { addToCart } from "./cart.js";
import { picture, plants } from "./plants.js";
import { $, closeButton, handlers, html, money, options, show } from "./ui.js";

const sizes = { Small: 1, Medium: 1.4, Large: 2 };
const waterDays = { Ferns: 3, Flowers: 5, Leafy: 7, Cacti: 21 };
let plant, view;

const buying = () => html`<div class="row">${Object.keys(sizes).map((size) => html`<button class="tab" data-click="chooseSize"
    data-value="${size}" aria-pressed="${String(size === view.size)}">${size}</button>`)}</div>
  <p>${plant.stock < 4 ? `Only ${plant.stock} left.` : "Ready to ship."} Comes in its own clay pot.</p>
  <button class="primary" data-click="addPlant">Add to cart</button>`;

const soldOut = () => html`<form data-submit="notify" novalidate><p>Sold out. Shall we write when it is back?</p>
  <div class="row"><input type="email" name="email" aria-label="Email" placeholder="Email"><button>Notify me</button></div></form>`;

const review = ({ stars, text }, index) => html`<p class="row"><span>${"★".repeat(stars)} ${text}</span>
  <button data-click="deleteReview" data-value="${index}">Delete review</button></p>`;

const tabs = {
  Buy: () => (plant.stock ? buying() : soldOut()),
  Care: () => html`<p>Light: ${plant.light}. ${plant.petSafe ? "Safe for pets." : "Keep away from pets."}</p>
    <select aria-label="Season" data-change="planWatering">${options(["Choose a season", "Summer", "Winter"], view.season)}</select>`,
  Reviews: () => html`${plant.reviews.length ? plant.reviews.map(review) : html`<p>No reviews yet.</p>`}
    <form class="row" data-submit="addReview"><select name="stars" aria-label="Stars">${options(["5", "4", "3", "2", "1"])}</select>
      <input name="text" aria-label="Your review" placeholder="Your review"><button>Post</button></form>`,
};

function change(changes) {
  Object.assign(view, { note: "" }, changes);
  show("#product", html`${closeButton}${picture(plant)}<div><h2>${plant.name}</h2>
    <p class="price">${money(plant.price * sizes[view.size])}</p>
    <div role="tablist">${Object.keys(tabs).map((tab) => html`<button role="tab" data-click="chooseTab" data-value="${tab}"
      aria-selected="${String(tab === view.tab)}">${tab}</button>`)}</div>
    ${tabs[view.tab]()}<p class="note" role="status">${view.note}</p></div>`);
}

Object.assign(handlers, {
  openPlant(id) {
    plant = plants[id];
    view = { tab: "Buy", size: "Small" };
    change({});
    $("#product").showModal();
  },
  chooseTab(tab) { change({ tab }); },
  chooseSize(size) { change({ size }); },
  addPlant() { handlers.close(); addToCart(plant, view.size, plant.price * sizes[view.size]); },
  notify({ email }) { change({ note: email.includes("@") ? `We will write to ${email}.` : "Enter an email address." }); },
  planWatering(season) {
    change({ season, note: `Water every ${waterDays[plant.kind] * (season === "Winter" ? 2 : 1)} days.` });
  },
  addReview({ stars, text }) {
    if (text.trim().length < 3) return change({ note: "Write a few words first." });
    plant.reviews.push({ stars: Number(stars), text });
    change({ note: stars < 3 ? "Sorry to hear that." : "Thank you!" });
  },
  deleteReview(index) { plant.reviews.splice(index, 1); change({}); },
});
