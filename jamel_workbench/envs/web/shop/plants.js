// The stock, and a drawing of each plant.
import { html } from "./ui.js";

export const plants = [
  ["Boston fern", "Ferns", 18, 4.6, "Shade", true, 9, 0, "#4c9a5b", "#d9825b"],
  ["Golden barrel", "Cacti", 24, 4.2, "Sun", false, 4, 0, "#6aa86b", "#e8c07d"],
  ["Moth orchid", "Flowers", 32, 4.8, "Bright", true, 6, 25, "#e17bb0", "#f4efe6"],
  ["Rubber plant", "Leafy", 29, 4.4, "Bright", false, 7, 0, "#2f6b4f", "#8fb3c9"],
  ["Desert candle", "Cacti", 21, 3.9, "Sun", false, 0, 0, "#3f8f74", "#c96f4a"],
  ["Gerbera", "Flowers", 9, 4.1, "Sun", true, 12, 0, "#f2a03d", "#7d9bb8"],
  ["Prayer plant", "Leafy", 16, 4.7, "Shade", true, 2, 15, "#5fa777", "#e9a8a0"],
  ["Maidenhair", "Ferns", 14, 3.8, "Shade", true, 5, 0, "#86bd62", "#5d6b7a"],
  ["African violet", "Flowers", 11, 4.5, "Bright", true, 8, 0, "#8d6fd1", "#d9825b"],
  ["Fiddle-leaf fig", "Leafy", 58, 4.3, "Bright", false, 3, 0, "#3c8a48", "#f4efe6"],
  ["Moon cactus", "Cacti", 8, 4.0, "Bright", false, 10, 10, "#58a58c", "#e9a8a0"],
  ["Silver lady", "Ferns", 27, 4.9, "Bright", true, 1, 0, "#5c9c86", "#e8c07d"],
].map(([name, kind, listed, rating, light, petSafe, stock, discount, colour, pot], id) => (
  { id, name, kind, listed, rating, light, petSafe, stock, discount, colour, pot, reviews: [], price: listed * (1 - discount / 100) }
));

const turned = (angles, shape) => angles.map((angle) => html`<g transform="rotate(${angle} 60 78)">${shape}</g>`);

const shapes = {
  Ferns: () => turned([-66, -44, -22, 0, 22, 44, 66], html`<path d="M60 78V22" stroke="currentColor"/>
    ${[26, 33, 40, 47, 54].map((y, i) => html`<ellipse cx="60" cy="${y}" rx="${3 + i * 1.2}" ry="2.4"/>`)}`),
  Leafy: () => turned([-52, 52, -24, 24, 0], html`<path d="M60 60Q40 38 60 14Q80 38 60 60" stroke="#fff6"/>
    <path d="M60 78V24" stroke="#27523c"/>`),
  Cacti: () => html`<rect x="49" y="22" width="22" height="62" rx="11"/><circle cx="60" cy="21" r="5" fill="#f08a7e"/>
    <path d="M52 62H46Q38 62 38 54V44M68 54H74Q82 54 82 46V36" fill="none" stroke="currentColor" stroke-width="10" stroke-linecap="round"/>
    <path d="M56 32V76M64 32V76" stroke="#fff8" stroke-dasharray="2 4"/>`,
  Flowers: () => turned([-32, 32, 0], html`<path d="M60 78V32" stroke="#4c9a5b" stroke-width="2"/>
    ${[0, 72, 144, 216, 288].map((a) => html`<circle cx="60" cy="23" r="5.5" transform="rotate(${a} 60 30)"/>`)}
    <circle cx="60" cy="30" r="3.5" fill="#ffe08a"/>`),
};

export const picture = (plant) => html`<svg viewBox="0 8 120 104" aria-hidden="true" fill="currentColor"
  style="color:${plant.colour};background:${plant.colour}22">${shapes[plant.kind]()}
  <path d="M41 76H79V84H77L73 106H47L43 84H41Z" fill="${plant.pot}" stroke="#0002"/></svg>`;
