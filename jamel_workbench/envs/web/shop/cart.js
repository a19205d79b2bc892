// The cart's drawer, with quantities and coupons.
import { picture } from "./plants.js";
import { $, closeButton, handlers, html, money, show } from "./ui.js";

export const cart = { lines: [], coupon: "", wrapped: false };
let removed, offersShown = false;

const subtotal = () => cart.lines.reduce((sum, line) => sum + line.price * line.count, 0);
const pieces = (lines) => lines.reduce((sum, line) => sum + line.count, 0);
const coupons = {
  FERN10: { terms: "10% off everything", saving: () => subtotal() * 0.1 },
  TRIO: { terms: "€8 off three plants", saving: () => (pieces(cart.lines) >= 3 ? 8 : 0) },
  JUNGLE: { terms: "€15 off orders over €60", saving: () => (subtotal() > 60 ? 15 : 0) },
};
const saving = () => (cart.coupon ? coupons[cart.coupon].saving() : 0);
export const total = () => subtotal() - saving() + (cart.wrapped ? 3 : 0);

const line = ({ plant, size, price, count }, index) => html`<div class="row line">${picture(plant)}
  <span><strong>${plant.name}</strong><br>${size}, ${money(price)}</span>
  <button data-click="fewer" data-value="${index}" aria-label="One fewer ${plant.name}">−</button>${count}
  <button data-click="more" data-value="${index}" aria-label="One more ${plant.name}">+</button></div>`;

const offers = () => Object.entries(coupons).map(([code, { terms }]) => html`<p class="row"><span>${terms}</span>
  <button data-click="useOffer" data-value="${code}">Use ${code}</button></p>`);

const contents = () => html`${cart.lines.map(line)}
  <label><input type="checkbox" data-change="wrap" ${cart.wrapped && "checked"}> Gift wrap, €3</label>
  <form class="row" data-submit="enterCoupon"><input name="code" aria-label="Coupon code" placeholder="Coupon code">
    <button>Apply</button><button type="button" data-click="toggleOffers" aria-expanded="${String(offersShown)}">Offers</button></form>
  ${offersShown && offers()}
  ${cart.coupon && html`<p class="row"><span>${cart.coupon} saves ${money(saving())}</span>
    <button data-click="dropCoupon">Remove coupon</button></p>`}
  <div class="row"><span class="price">Total ${money(total())}</span><button class="primary" data-click="checkOut">Check out</button></div>`;

export function showCart(note = "") {
  $("#count").textContent = pieces(cart.lines);
  dispatchEvent(new Event("cartchange"));
  show("#cart", html`${closeButton}<h2>Your cart</h2>${cart.lines.length ? contents() : html`<p>Nothing here yet.</p>`}
    <p class="note" role="status">${note}</p>${removed && html`<button data-click="undoRemoval">Undo removal</button>`}`);
}

export function addToCart(plant, size, price) {
  const same = cart.lines.filter((each) => each.plant === plant);
  const existing = same.find((each) => each.size === size);
  if (pieces(same) >= plant.stock) showCart(`We have only ${plant.stock} of ${plant.name}.`);
  else {
    if (existing) existing.count += 1;
    else cart.lines.push({ plant, size, price, count: 1 });
    showCart();
  }
  if (!$("#cart").open) $("#cart").showModal();
}

function applyCoupon(code) {
  if (!Object.hasOwn(coupons, code)) return showCart(code ? `There is no coupon “${code}”.` : "Enter a code.");
  if (!coupons[code].saving()) return showCart(`${code} gives ${coupons[code].terms}. Add a little more.`);
  cart.coupon = code;
  showCart();
}

Object.assign(handlers, {
  openCart() { showCart(); $("#cart").showModal(); },
  more(index) { const { plant, size, price } = cart.lines[index]; addToCart(plant, size, price); },
  fewer(index) {
    cart.lines[index].count -= 1;
    if (!cart.lines[index].count) [removed] = cart.lines.splice(index, 1);
    showCart();
  },
  undoRemoval() { const { plant, size, price } = removed; removed = null; addToCart(plant, size, price); },
  wrap(_, box) { cart.wrapped = box.checked; showCart(); },
  toggleOffers() { offersShown = !offersShown; showCart(); },
  enterCoupon({ code }) { applyCoupon(code.trim().toUpperCase()); },
  useOffer(code) { applyCoupon(code); },
  dropCoupon() { cart.coupon = ""; showCart(); },
  checkOut() { handlers.close(); location.hash = "#/checkout"; },
});
