// Three questions that narrow the stock down.
import { card } from "./catalog.js";
import { plants } from "./plants.js";
import { handlers, html, show } from "./ui.js";

const questions = [
  ["How much light is there?", { "A sunny sill": (p) => p.light === "Sun", "A bright room": (p) => p.light === "Bright", "A dim corner": (p) => p.light === "Shade" }],
  ["Who shares your home?", { "Curious pets": (p) => p.petSafe, "Only people": () => true }],
  ["How often do you water?", { "Every few days": (p) => p.kind !== "Cacti", "When I remember": (p) => p.kind === "Cacti" || p.kind === "Leafy" }],
];
let tests = [];

function results() {
  const found = plants.filter((plant) => tests.every((test) => test(plant))).slice(0, 3);
  return html`<h2>${found.length ? "These would suit you" : "Nothing quite fits"}</h2><div class="grid">${found.map(card)}</div>
    <button data-click="restartFinder">Start again</button>`;
}

const ask = ([question, answers]) => html`<h2>${question}</h2>
  ${Object.keys(answers).map((answer) => html`<button data-click="answer" data-value="${answer}">${answer}</button>`)}`;

export function showFinder() {
  show("main", html`<section class="panel"><h1>Plant finder</h1>${questions[tests.length] ? ask(questions[tests.length]) : results()}</section>`);
}

Object.assign(handlers, {
  answer(answer) { tests.push(questions[tests.length][1][answer]); showFinder(); },
  restartFinder() { tests = []; showFinder(); },
});
