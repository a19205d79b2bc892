// Time and chance, in every frame and worker. Nothing happens by itself: timers run only when `advance` or `drift` is
// called, and each knows whether the agent's action set it.
(() => {
  "use strict";
  const jamel = {};
  Object.defineProperty(globalThis, Symbol.for("jamel"), { value: jamel });

  const LONGEST_DELAY = 1000; // a longer timer, such as one that hides a toast, is not an effect of the action
  const MOST_FRAMES = 20;
  const RealDate = Date;
  const timers = new Map();
  let epoch = RealDate.now();
  let now = 0;
  let reads = 0;
  let lastId = 0;
  let depth = 0; // the length of the chain of timers that led to the running one
  let drifting = false;

  jamel.realTimeout = setTimeout.bind(globalThis);
  jamel.clearRealTimeout = clearTimeout.bind(globalThis);
  jamel.realFrame = globalThis.requestAnimationFrame?.bind(globalThis);

  // A loop that waits for the time to pass would never end on a clock that stood quite still.
  const read = () => (++reads > 20000 && reads % 50 === 0 ? ++now : now);
  const date = () => epoch + read();

  globalThis.Date = new Proxy(RealDate, {
    construct: (target, args, child) => Reflect.construct(target, args.length ? args : [date()], child),
    apply: () => new RealDate(date()).toString(),
  });
  RealDate.now = date;
  RealDate.prototype.constructor = Date;
  Performance.prototype.now = read;
  const stamps = new WeakMap();
  Object.defineProperty(Event.prototype, "timeStamp", {
    get() {
      if (!stamps.has(this)) stamps.set(this, now);
      return stamps.get(this);
    },
  });

  // Frames come further apart as an animation goes on, so one that follows the clock ends in a few of them.
  function arm(id, timer) {
    const wait = timer.kind === "frame" ? Math.min(16 * (depth + 1), 100) : Math.max(timer.delay, depth > 4 ? 4 : 0);
    timer.due = now + wait;
    timer.depth = depth + 1;
    timer.caused = !drifting && wait <= LONGEST_DELAY && (timer.kind !== "frame" || depth < MOST_FRAMES);
    timers.set(id, timer);
    return id;
  }

  const schedule =
    (kind) =>
    (callback, delay, ...args) => {
      const run = typeof callback === "function" ? callback : () => (0, eval)(`${callback}`);
      return arm(++lastId, { kind, run, args, delay: kind === "idle" ? 1 : delay | 0 });
    };
  const cancel =
    (...kinds) =>
    (id) => {
      if (kinds.includes(timers.get(+id)?.kind)) timers.delete(+id);
    };
  globalThis.setTimeout = schedule("timeout");
  globalThis.setInterval = schedule("interval");
  globalThis.clearTimeout = globalThis.clearInterval = cancel("timeout", "interval");
  globalThis.requestAnimationFrame = schedule("frame");
  globalThis.cancelAnimationFrame = cancel("frame");
  globalThis.requestIdleCallback &&= schedule("idle");
  globalThis.cancelIdleCallback &&= cancel("idle");

  // An interval is armed again only after it returns, so one that had to be killed does not come back.
  function fire(id, timer) {
    let asked = 0;
    const deadline = { didTimeout: false, timeRemaining: () => Math.max(0, 50 - asked++) };
    const args = { frame: [now], idle: [deadline] }[timer.kind] ?? timer.args;
    timer.due = Infinity;
    depth = timer.depth;
    try {
      Reflect.apply(timer.run, globalThis, args);
    } catch (error) {
      reportError(error);
    }
    if (timers.delete(id) && timer.kind === "interval") arm(id, timer);
  }

  async function runDue(eligible) {
    const due = [...timers].filter(([, timer]) => timer.due <= now && eligible(timer));
    for (const [id, timer] of due.sort((a, b) => a[1].due - b[1].due || a[0] - b[0])) {
      if (!timers.has(id)) continue;
      fire(id, timer);
      await jamel.hop();
    }
    return due.length;
  }

  function nextWait(limit) {
    let wait = Infinity;
    for (const timer of timers.values()) if (timer.caused && timer.due - now < wait) wait = timer.due - now;
    return wait <= limit ? Math.max(wait, 0) : null;
  }

  // Moves the clock on by `leap`, and runs the action's timers that fall due. `limit` is the time left to the action.
  jamel.advance = async (leap, limit, draws, first) => {
    now += leap;
    reads = 0;
    if (!first) await runDue((timer) => timer.caused);
    const restless = await jamel.rest(draws, () => first || nextWait(limit) === null);
    depth = 0;
    return { wait: nextWait(limit), restless };
  };

  // Lets time pass without the agent. Each timer that is due runs once, as in a throttled tab.
  jamel.drift = async (leap, rounds) => {
    drifting = true;
    for (const timer of timers.values()) timer.caused = false;
    let ran = 0;
    for (let round = 0; round < rounds; round++) {
      now += leap;
      ran += await runDue(() => true);
    }
    depth = 0;
    drifting = ran > 0; // what those timers began is still to settle
    return ran;
  };

  // Every load draws the same numbers, so reloading finds nothing new. Each step then draws its own, so that the ids
  // which an app makes do not collide.
  jamel.wake = (seed) => {
    drifting = false;
    chance = seed;
  };

  let chance = 0;
  function next() {
    chance = (chance + 0x9e3779b9) | 0; // a Weyl sequence through MurmurHash3's finaliser
    let mixed = Math.imul(chance ^ (chance >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return (mixed ^ (mixed >>> 16)) >>> 0;
  }
  Math.random = () => (next() + next() / 2 ** 32) / 2 ** 32;

  jamel.begin = (seed, time) => {
    epoch = time - now;
    chance = seed;
  };

  jamel.seedCrypto = () => {
    Crypto.prototype.getRandomValues = (array) => {
      const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
      for (let index = 0; index < bytes.length; index++) bytes[index] = next();
      return array;
    };
    const digit = () => (next() & 15).toString(16);
    Crypto.prototype.randomUUID &&= () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit);
  };
})();
