// A checkout of four steps, each of which validates before the next opens.
import { cart, showCart, total } from "./cart.js";
import { placeOrder } from "./orders.js";
import { handlers, html, money, show } from "./ui.js";

const deliveries = { Standard: () => (total() >= 40 ? 0 : 4.9), Express: () => 9.9, "Collect in store": () => 0 };
const answers = { delivery: "Standard", payment: "Card" };
let step = 0, errors = {};

const due = () => total() + deliveries[answers.delivery]();
const error = (name) => errors[name] && html`<span class="error" role="alert">${errors[name]}</span>`;
const field = (name, label, type, autocomplete) => html`<label class="field">${label}<input name="${name}" type="${type}"
  autocomplete="${autocomplete}" value="${answers[name]}" aria-invalid="${String(name in errors)}" required></label>${error(name)}`;
const choices = (name, values) => values.map((value) => html`<label><input type="radio" name="${name}" value="${value}"
  data-change="chooseAnswer" ${answers[name] === value && "checked"}> ${value}</label>`);

function validCard(text) {
  const digits = [...text.replace(/[ -]/g, "")].reverse().map(Number);
  const luhn = digits.reduce((sum, digit, i) => sum + (i % 2 ? (digit * 2) % 10 + (digit > 4) : digit), 0);
  return digits.length >= 13 && luhn % 10 === 0;
}

const steps = [
  {
    title: "Contact",
    form: () => [field("name", "Full name", "text", "name"), field("email", "Email", "email", "email")],
    check: ({ name, email }) => ({
      name: name.trim().length < 2 && "Enter your name.",
      email: !/^[^@\s]+@[^@\s]+$/.test(email) && "Enter an address such as you@example.com.",
    }),
  },
  {
    title: "Delivery",
    form: () => [
      choices("delivery", Object.keys(deliveries)),
      answers.delivery !== "Collect in store" && field("address", "Street address", "text", "street-address"),
    ],
    check: ({ address }) => ({ address: address?.trim().length < 3 && "Enter where to deliver." }),
  },
  {
    title: "Payment",
    form: () => [
      choices("payment", ["Card", "Pay on arrival"]),
      answers.payment === "Card" && field("card", "Card number (try 4242 4242 4242 4242)", "text", "cc-number"),
    ],
    check: ({ card }) => ({ card: card !== undefined && !validCard(card) && "That card number is not valid." }),
  },
  {
    title: "Review",
    form: () => html`<p>For ${answers.name}, ${answers.email}.<br>${answers.delivery}. ${answers.payment}.</p>
      <label><input type="checkbox" name="terms" required> I promise to water them</label>${error("terms")}`,
    check: ({ terms }) => ({ terms: !terms && "Please promise." }),
  },
];

export function showCheckout() {
  if (!cart.lines.length) return show("main", html`<div class="empty"><h2>Your cart is empty</h2><a href="#/">Browse plants</a></div>`);
  show("main", html`<form class="panel" aria-label="${steps[step].title}" data-submit="nextStep" novalidate><h1>Checkout</h1>
    <ol>${steps.map(({ title }, i) => html`<li class="${i <= step && "reached"}">${title}</li>`)}</ol>${steps[step].form()}
    <div class="row"><span class="price">${money(due())}</span>
      ${step > 0 && html`<button type="button" data-click="previousStep">Back</button>`}
      <button class="primary">${steps[step + 1] ? `Continue to ${steps[step + 1].title.toLowerCase()}` : "Place order"}</button></div></form>`);
}

function finish() {
  placeOrder(cart.lines, due(), answers.delivery);
  Object.assign(cart, { lines: [], coupon: "", wrapped: false });
  step = 0;
  showCart();
}

Object.assign(handlers, {
  chooseAnswer(_, input) { Object.assign(answers, Object.fromEntries(new FormData(input.form))); errors = {}; showCheckout(); },
  previousStep() { step -= 1; errors = {}; showCheckout(); },
  nextStep(values) {
    Object.assign(answers, values);
    errors = Object.fromEntries(Object.entries(steps[step].check(values)).filter(([, message]) => message));
    if (!Object.keys(errors).length) step += 1;
    if (step === steps.length) finish();
    else showCheckout();
  },
});
