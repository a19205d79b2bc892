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

  function add(target, event, listener) {
    if (!bits[event] || !listener || !Object.isExtensible(target)) return;
    if (!target[HEARS]) Object.defineProperty(target, HEARS, { value: { __proto__: null } });
    (target[HEARS][event] ??= new Set()).add(listener);
  }
  function remove(target, event, listener) {
    const heard = target[HEARS];
    if (heard?.[event]?.delete(listener) && !heard[event].size) delete heard[event];
  }
  jamel.wrap(EventTarget.prototype, "addEventListener", (_, self, args) => add(self ?? globalThis, args[0], args[1]));
  jamel.wrap(EventTarget.prototype, "removeEventListener", (_, self, args) =>
    remove(self ?? globalThis, args[0], args[1]),
  );
  for (const owner of [globalThis, Document.prototype, HTMLElement.prototype, SVGElement.prototype]) {
    for (const event in bits) {
      const property = Object.getOwnPropertyDescriptor(owner, `on${event}`);
      if (!property) continue;
      jamel.wrap(property, "set", (_, self, [handler]) =>
        (handler ? add : remove)(self ?? globalThis, event, "property"),
      );
      Object.defineProperty(owner, `on${event}`, property);
    }
  }
  bits.doubleclick = sense.double; // React's spelling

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
    for (const key of Object.keys(target)) {
      if (key.startsWith("__reactProps") || key.startsWith("__reactEventHandlers")) {
        proxied |= sense.click; // React gives an element a handler that does nothing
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
    for (const name of target.getAttributeNames?.() ?? []) if (name.startsWith("on")) own |= bits[name.slice(2)];
    return { own, delegated };
  };
})();
