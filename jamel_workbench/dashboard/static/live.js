// Keeps the visible panels up to date. Python draws them all; this file asks, swaps, and reports what a person picks.

// Each lane polls by itself, so a slow plot never holds up a screenshot. It rests for at least `rest` milliseconds,
// and for `ease` times as long as its last turn took, which bounds the share of the machine that watching takes.
const LANES = { quick: { rest: 220, ease: 2 }, plot: { rest: 1000, ease: 10 }, slow: { rest: 3000, ease: 30 } };
const IDLE_REST = 700; // when the run on show has ended
const SETTLE = 80; // plots wait this long for a slider to come to rest
const PLOT_CONFIG = { displayModeBar: false, showTips: false };

const all = (selector) => [...document.querySelectorAll(selector)];
const wakers = new Set();
let server;
let position = null; // the run, rollout and step on show
let choices = readAddress();
let wakes = 0;
let plotly;

function readAddress() {
  const fields = [...new URLSearchParams(location.hash.slice(1))];
  try {
    return Object.fromEntries(fields.map(([name, value]) => [name, JSON.parse(value)]));
  } catch {
    return {}; // a link that was cut short opens the newest run
  }
}

function writeAddress() {
  const fields = Object.entries(choices).map(([name, value]) => [name, JSON.stringify(value)]);
  history.replaceState(null, "", `${location.pathname}${location.search}#${new URLSearchParams(fields)}`);
}

function wake() {
  wakes++;
  wakers.forEach((waker) => waker());
}

// Picking a step holds on to its run and rollout, and picking a run lets go of both. Null clears a choice.
function choose(picked) {
  const { run, live, rollout } = position ?? {};
  if ("run" in picked) picked = { live: null, rollout: null, step: null, mode: null, compared: null, ...picked };
  else if (picked.step != null) picked = { run, live, rollout, ...picked };
  else if (picked.rollout != null) picked = { run, live: false, step: null, ...picked };
  choices = Object.fromEntries(Object.entries({ ...choices, ...picked }).filter(([, value]) => value != null));
  wake();
}

function showTab(name) {
  all("#tabs button[role=tab]").find((tab) => tab.textContent.trim() === name)?.click();
}

function warn(message) {
  const alert = document.querySelector("[data-alert]");
  alert.textContent = message;
  alert.hidden = !message;
}

function showPosition() {
  const values = { search: "", colour: "page", ...position, ...choices };
  if (position.live) values.rollout = ""; // the box numbers the run's own rollouts, and a live one is not yet among them
  const limits = { step: position.steps, rollout: position.rollouts - 1 };
  for (const input of all("[data-choice]")) {
    const name = input.dataset.choice;
    if (name in limits) input.max = limits[name];
    if (input !== document.activeElement || input.type === "range") input.value = values[name];
  }
  all(".rollouts").forEach((label) => (label.hidden = position.rollouts < 2));
  all(".scrubber [data-follow]").forEach((button) => (button.disabled = !("step" in choices || "rollout" in choices)));
}

// New content is swapped in only once its images are decoded, so nothing blinks.
async function prepare({ html, figure }) {
  if (figure) {
    await (plotly ??= new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src: "plotly.js", onload, onerror })),
    ));
    return JSON.parse(figure);
  }
  const draft = Object.assign(document.createElement("div"), { innerHTML: html });
  const lost = (image) => (image.alt = "This screenshot is missing or damaged.");
  await Promise.all([...draft.querySelectorAll("img")].map((image) => image.decode().catch(() => lost(image))));
  return draft;
}

// A plot fills its card, and the figure's own height is only the least that it gets.
const resizer = new ResizeObserver((changes) => {
  for (const { target, contentRect } of changes) {
    const { width, height } = contentRect;
    if (width && target.layout && Math.abs(width - target.layout.width) + Math.abs(height - target.layout.height) > 2) {
      Plotly.relayout(target, { width, height });
    }
  }
});

async function draw(panel, content, run) {
  if (content instanceof Element) {
    if (panel.layout) Plotly.purge(panel);
    return panel.replaceChildren(...content.childNodes);
  }
  const fresh = !panel.layout;
  if (fresh) panel.replaceChildren();
  // While `uirevision` stays the same, Plotly keeps a person's zoom and hidden traces.
  const layout = { ...content.layout, width: panel.clientWidth, height: panel.clientHeight, uirevision: `run ${run}` };
  await Plotly.react(panel, content.data, layout, PLOT_CONFIG);
  if (fresh) resizer.observe(panel);
  if (fresh && panel.dataset.pick) {
    panel.on("plotly_click", ({ points: [point] }) => choose({ [panel.dataset.pick]: point.customdata ?? point.x }));
  }
}

async function turn(lane, state) {
  const panels = all(`[data-lane=${lane}]`).filter((panel) => panel.closest("[data-area]").checkVisibility());
  if (document.hidden || !panels.length) return;
  const shown = Object.fromEntries(panels.map((panel) => [panel.dataset.panel, panel.digest ?? ""]));
  const answer = await server.panels({ choices, shown, stamp: panels.every((panel) => panel.digest) ? state.stamp : "" });
  Object.assign(state, { stamp: answer.stamp, active: answer.active });
  if (!answer.position) return;
  if (!position && answer.position.trains && !location.hash) showTab("Training");
  if (lane === "quick" || !position) position = answer.position;

  const changed = panels.filter((panel) => panel.dataset.panel in answer.panels);
  const contents = await Promise.all(changed.map((panel) => prepare(answer.panels[panel.dataset.panel])));
  const held = changed.filter((panel) => panel.matches(":active")); // swapping these would lose a click or a drag
  if (held.length) state.stamp = "";
  for (const [index, panel] of changed.entries()) {
    panel.hidden = answer.panels[panel.dataset.panel].html === "";
    panel.style.minHeight = contents[index].layout ? `${contents[index].layout.height}px` : "";
  }
  for (const [index, panel] of changed.entries()) {
    if (held.includes(panel)) continue;
    await draw(panel, contents[index], answer.position.run);
    panel.digest = answer.panels[panel.dataset.panel].digest;
  }
  showPosition();
}

async function poll(lane, { rest, ease }) {
  const state = { stamp: "", active: true, lost: false, took: 0 };
  for (let seen = wakes; ; ) {
    while (lane !== "quick" && seen !== wakes) {
      seen = wakes;
      await new Promise((resolve) => setTimeout(resolve, SETTLE));
    }
    seen = wakes;
    const started = performance.now();
    try {
      await turn(lane, state);
      if (state.lost) warn("");
      state.lost = false;
    } catch (error) {
      console.error(error);
      warn("The dashboard's server does not answer. Jobs go on without it; this page will catch up when it is back.");
      Object.assign(state, { stamp: "", active: false, lost: true });
    }
    if (wakes !== seen) continue;
    // One slow turn, such as the first, which loads Plotly, says nothing about the next.
    const took = performance.now() - started;
    const eased = Math.min(ease * Math.min(took, state.took), 10 * rest);
    state.took = took;
    await new Promise((resolve) => {
      const waker = () => (clearTimeout(timer), wakers.delete(waker), resolve());
      const timer = setTimeout(waker, Math.max(rest, eased, state.active ? 0 : IDLE_REST));
      wakers.add(waker);
    });
  }
}

async function onClick({ target }) {
  const { choose: picked, tab, press, move, follow } = target.closest(".workbench button")?.dataset ?? {};
  if (picked || !target.closest(".picker")) document.querySelector(".picker").open = false;
  if (picked) choose(JSON.parse(picked));
  if (move) choose({ step: Math.min(Math.max((choices.step ?? position.step) + Number(move), 1), position.steps) });
  if (follow !== undefined) choose({ live: null, rollout: null, step: null });
  if (tab) showTab(tab), scrollTo(0, 0);
  if (press) warn((await server.press({ action: press, choices: position })).error ?? "");
  requestAnimationFrame(wake); // a tab or the list of runs may have opened
}

function onInput({ target }) {
  const name = target.dataset.choice;
  if (name && target.validity.valid) {
    const numeric = ["range", "number"].includes(target.type);
    if (!numeric || target.value) choose({ [name]: numeric ? target.valueAsNumber : target.value });
  }
  if (target.matches("[data-compared]")) {
    const others = (choices.compared ?? position.compared).filter((run) => run !== target.value);
    choose({ compared: target.checked ? [...others, target.value] : others });
  }
}

export function start(functions) {
  server = functions;
  window.workbench = { choose, wake };
  document.addEventListener("click", onClick);
  document.addEventListener("input", onInput);
  document.addEventListener("visibilitychange", wake);
  // Not on every choice: browsers limit how often the address may change, and a slider sends many.
  for (const event of ["click", "change"]) document.addEventListener(event, () => setTimeout(writeAddress, 100));
  addEventListener("hashchange", () => ((choices = readAddress()), wake()));
  for (const [lane, pace] of Object.entries(LANES)) poll(lane, pace);
}
