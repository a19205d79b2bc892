// Who listens for what. Many controls are plain elements that only a listener gives away.
(() => {
  "use strict";
  const jamel = globalThis[Symbol.for("jamel")];
  const HEARS = Symbol.for("jamel.hears");
  const SENSES = {
    click: "click",
    press: "mousedown pointerdown",
    release: "mouseup pointerup",
    double: "dblclick",
    menu: "contextmenu",
    hover: "mouseover mouseenter pointerover pointerenter",
    move: "mousemove pointermove",
    wheel: "wheel mousewheel",
    keys: "keydown keyup keypress",
    drag: "dragstart",
  };
  const bits = { __proto__: null };
  const sense = (jamel.sense = {});
  Object.entries(SENSES).forEach(([name, events], index) => {
    sense[name] = 1 << index;
    for (const event of events.split(" ")) bits[event] = 1 << index;
  });
  const attributes = Object.keys(bits).map((event) => [`on${event}`, bits[event]]);
  bits.doubleclick = sense.double; // React's spelling

  jamel.wrap(EventTarget.prototype, "addEventListener", (_, self, [event, listener]) => {
    const target = self ?? globalThis;
    if (!bits[event] || !listener || !Object.isExtensible(target)) return;
    if (!target[HEARS]) Object.defineProperty(target, HEARS, { value: { __proto__: null } });
    (target[HEARS][event] ??= new Set()).add(listener);
  });
  jamel.wrap(EventTarget.prototype, "removeEventListener", (_, self, [event, listener]) => {
    const heard = (self ?? globalThis)[HEARS];
    if (heard?.[event]?.delete(listener) && !heard[event].size) delete heard[event];
  });

  // jQuery's and React's records are read as data: calling into either would run the app's code.
  function jQueryEvents(target, key, view) {
    const data = target[key];
    return (typeof data === "object" ? data : (view.jQuery ?? view.$)?.cache?.[data])?.events;
  }

  // What `target` itself hears, as bits of `sense`, and the [selector, bits] that it hears for its descendants.
  jamel.hearing = (target, view) => {
    const heard = target[HEARS];
    const delegated = [];
    let own = 0;
    let proxied = 0; // heard only on behalf of others
    let react = false;
    for (const key of Object.keys(target)) {
      if (key.startsWith("__reactProps") || key.startsWith("__reactEventHandlers")) {
        react = true;
        for (const name in target[key]) {
          if (name.startsWith("on") && target[key][name]) own |= bits[name.slice(2).toLowerCase()];
        }
      } else if (key.startsWith("_reactListening")) proxied = -1;
      else if (/^jQuery\d{6}/.test(key)) {
        const events = jQueryEvents(target, key, view);
        for (const event in events) {
          if (!bits[event]) continue;
          proxied |= bits[event];
          for (const { selector } of events[event]) {
            if (selector) delegated.push([selector, bits[event]]);
            else own |= bits[event];
          }
        }
      }
    }
    for (const event in heard) own |= bits[event] & ~proxied;
    // Reading a handler that is written as an attribute would compile it.
    const written = target.hasAttributes?.() ? target.getAttributeNames() : [];
    if (!react) for (const [name, bit] of attributes) if (written.includes(name) || target[name]) own |= bit;
    return { own, delegated };
  };
})();
