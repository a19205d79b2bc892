// The parts of acting that happen in the page. Each takes a control's number in the last scan, and one that cannot be
// done returns the reason.
(() => {
  "use strict";
  const jamel = globalThis[Symbol.for("jamel")];
  const STALE = "went stale: it is no longer on the page";
  const setValue = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set; // past a framework's own

  const subject = (index) => {
    const element = jamel.last?.controls[index]?.element;
    return element?.isConnected && element.ownerDocument.defaultView ? element : null;
  };
  const acting =
    (act) =>
    (index, ...args) =>
      subject(index) ? act(subject(index), ...args) : STALE;

  function announce(element) {
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  }

  function stillAt(element, [x, y]) {
    for (let node = jamel.last.controls.find((each) => each.element === element); node; node = node.frame.holder) {
      const hit = node.element.getRootNode().elementFromPoint(x - node.frame.x, y - node.frame.y);
      if (!node.element.contains(hit)) return false;
    }
    return true;
  }

  // The page may have moved since it was observed, so the point is checked, and found again if need be.
  jamel.aim = acting((element) => {
    const seen = jamel.last.controls.find((node) => node.element === element).points.find(Boolean);
    if (stillAt(element, seen)) return seen;
    const survey = new jamel.Survey(jamel.last.avoid);
    const node = survey.nodes.get(element);
    return (node?.grade && survey.points(node).find(Boolean)) || "went stale: it is now hidden or covered";
  });

  jamel.focus = acting((element) => void element.focus({ preventScroll: true }));

  // Selects a field's text for the keyboard to replace. Pickers take no typing, so they are set here.
  jamel.prepare = acting((element, value) => {
    const picker = /^(range|color|date|time|datetime-local|month|week)$/.test(element.type);
    const typed =
      element.localName === "textarea" || /^(text|search|email|url|tel|password|number)$/.test(element.type);
    if (!typed && !picker && jamel.last.controls.some((node) => node.element === element && node.role === "editor")) {
      if (!element.isContentEditable || element.offsetHeight >= 70) return { way: "click" };
    }
    if (element.readOnly || !(picker || typed || element.isContentEditable)) return "is not a field that can be filled";
    element.focus({ preventScroll: true });
    if (typed) element.select();
    else if (!picker) element.ownerDocument.getSelection().selectAllChildren(element);
    else {
      setValue.call(element, value);
      announce(element);
    }
    return { way: picker ? "set" : "type" };
  });

  jamel.choose = acting((element, wanted) => {
    if (element.localName !== "select") return "is not a list of options";
    const options = [...element.options].filter((option) => !option.disabled);
    const find = (text) =>
      options.find((option) => option.label.replace(/\s+/g, " ").trim() === text) ??
      options.find((option) => option.value === text);
    const chosen = wanted.map(find);
    if (chosen.includes(undefined)) return "has no such option";
    element.focus({ preventScroll: true });
    element.selectedIndex = -1;
    for (const option of chosen) option.selected = true;
    return announce(element);
  });

  // Whether the element at a point, or else the focused one, is to be left alone.
  jamel.avoided = (x, y) => {
    if (!jamel.last?.shuns) return false;
    const survey = new jamel.Survey(jamel.last.avoid);
    let focused = document.activeElement;
    for (let deeper = focused; deeper; deeper = (focused.shadowRoot ?? focused.contentDocument)?.activeElement)
      focused = deeper;
    let node = x === undefined ? survey.nodes.get(focused) : survey.under(x, y);
    if (node?.avoided) return true;
    while (node && !node.grade) node = node.up;
    return Boolean(node && jamel.last.shuns(node));
  };

  // A real wheel scrolls on another thread, and lands a varying number of frames later. So it is kept for surfaces,
  // where this returns false.
  jamel.scroll = (left, top, x, y) => {
    const holds = ({ box }) => box[0] <= x && x < box[2] && box[1] <= y && y < box[3];
    const { panes = [], controls = [] } = jamel.last ?? {};
    if (controls.some((node) => node.role === "canvas" && holds(node))) return false;
    const pane = (x === undefined ? panes[0] : panes.findLast(holds))?.element ?? document.scrollingElement;
    const [clientX, clientY] = [x ?? innerWidth / 2, y ?? innerHeight / 2];
    const wheel = { deltaX: left, deltaY: top, clientX, clientY, bubbles: true, cancelable: true, composed: true };
    document.elementFromPoint(clientX, clientY)?.dispatchEvent(new WheelEvent("wheel", wheel));
    pane?.scrollBy({ left, top, behavior: "instant" });
    return true;
  };
})();
