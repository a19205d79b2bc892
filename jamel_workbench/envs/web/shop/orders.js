// Past orders, which only a finished checkout can reach.
import { addToCart } from "./cart.js";
import { handlers, html, money, show, toast } from "./ui.js";

const orders = [];
const stages = ["Potted", "Packed", "On its way", "Delivered"];

export function placeOrder(lines, paid, delivery) {
  orders.unshift({ number: 1001 + orders.length, lines, paid, delivery, stage: 0, ended: "" });
  toast("Thank you for your order!");
  location.hash = "#/orders";
}

function choicesFor(order, index) {
  const button = (handler, label) => html`<button data-click="${handler}" data-value="${index}">${label}</button>`;
  if (order.ended) return button("orderAgain", "Order again");
  if (order.stage === stages.length - 1) return button("returnOrder", "Return");
  return [button("track", "Track"), order.stage < 2 && button("cancelOrder", "Cancel order")];
}

const summary = (order, index) => html`<section class="panel"><h2>Order ${order.number}</h2>
  <ol>${stages.map((stage, i) => html`<li class="${i <= order.stage && "reached"}">${stage}</li>`)}</ol>
  <p>${order.lines.map(({ plant, count }) => `${count} × ${plant.name}`).join(", ")}. ${order.delivery}. ${order.ended}</p>
  <div class="row"><span class="price">${money(order.paid)}</span>${choicesFor(order, index)}</div></section>`;

export function showOrders() {
  show("main", orders.length ? orders.map(summary) : html`<div class="empty"><h2>No orders yet</h2><a href="#/">Browse plants</a></div>`);
}

Object.assign(handlers, {
  track(index) { orders[index].stage += 1; showOrders(); },
  cancelOrder(index) { orders[index].ended = "Cancelled."; showOrders(); },
  returnOrder(index) { orders[index].ended = "Returned and refunded."; showOrders(); },
  orderAgain(index) { orders[index].lines.forEach(({ plant, size, price }) => addToCart(plant, size, price)); },
});
