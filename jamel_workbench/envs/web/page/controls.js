// Finds what a person would see as the page's controls: one walk over the rendered tree, through shadow roots and
// frames, then a hit test for each.
(() => {
  "use strict";
  const jamel = globalThis[Symbol.for("jamel")];
  const { sense } = jamel;
  const PRESSES = sense.click | sense.press | sense.release | sense.double | sense.menu | sense.drag;
  const [HINTED, HEARD, DECLARED] = [1, 2, 3]; // a control by its cursor, by a listener, or by its tag or role
  const THOROUGH = 6000; // past so many elements, those outside the viewport are not searched for fixed children
  const WIDGETS = new Set(
    `button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem combobox slider
    spinbutton textbox searchbox`.split(/\s+/),
  );
  const INPUTS = {
    button: "button",
    submit: "button",
    reset: "button",
    image: "button",
    checkbox: "checkbox",
    radio: "radio",
    range: "slider",
    number: "spinbutton",
    search: "searchbox",
    file: "file",
    color: "color",
  };
  const CURSORS = /pointer|move|grab|resize|zoom|crosshair|cell|copy/;
  const GRID = [
    [3, 3],
    [1, 1],
    [5, 1],
    [1, 5],
    [5, 5],
    [3, 1],
    [1, 3],
    [5, 3],
    [3, 5],
  ]; // in sixths

  const area = (box) => Math.max(0, box[2] - box[0]) * Math.max(0, box[3] - box[1]);
  const meet = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  const placed = (rect, { x, y }) => [rect.left + x, rect.top + y, rect.right + x, rect.bottom + y];
  const large = (box) => box[2] - box[0] >= 120 && box[3] - box[1] >= 70;

  function select(within, selector) {
    try {
      return within.querySelectorAll(selector.replace(/^\s*>/, ":scope >"));
    } catch {
      return []; // one of jQuery's own selectors
    }
  }

  // What is known of one element. Boxes are [left, top, right, bottom] in the top viewport.
  class Node {
    role = "";
    grade = 0; // above 0 for a control
    hears = 0;
    text = "";
    kids = [];
    inner = []; // the outermost controls inside it
    count = 0; // all the controls inside it
    box = null; // the part of it that is not clipped
    shown = false;
    floats = false;
    foreign = false; // a frame of another origin
    ownsText = false; // it has words that belong to no control inside it
    drawn = false; // it holds a large picture
    typed = false; // it holds a hidden field, as code editors do
    wrapper = null;
    points = null;
    region = undefined;

    constructor(element, up, frame, whole) {
      this.element = element;
      this.tag = element.localName;
      this.up = up;
      this.frame = frame;
      this.whole = whole;
      this.clip = up.clip;
      this.cursor = up.cursor;
      this.faded = up.faded;
      this.avoided = up.avoided;
      this.banned = up.banned;
    }
  }

  function declaredRole(element, tag) {
    const written = element.getAttribute("role");
    if (tag === "input") return INPUTS[element.type] ?? (WIDGETS.has(written) ? written : "textbox");
    if (tag === "select") return element.multiple || element.size > 1 ? "listbox" : "combobox";
    if (tag === "textarea") return "textbox";
    if (element.isContentEditable && !element.parentElement?.isContentEditable) return "editor";
    if (WIDGETS.has(written)) return written;
    if (tag === "button" || tag === "summary") return "button";
    if (tag === "a" && element.hasAttribute("href") && !element.isContentEditable) return "link";
    if (tag === "label" && /checkbox|radio|file/.test(element.control?.type)) return element.control.type;
    return tag === "canvas" ? "canvas" : "";
  }

  class Survey {
    constructor(avoid) {
      this.avoid = avoid;
      this.nodes = new Map(); // element to what is known of it
      this.delegated = new Map(); // element to what its ancestors hear for it
      this.flow = []; // text and controls, in reading order
      this.panes = []; // what can be scrolled
      this.modal = null;
      this.global = 0; // what windows and documents hear
      this.screen = [0, 0, innerWidth, innerHeight];
      this.enter(document, { x: 0, y: 0, box: this.screen }, null);
    }

    enter(page, frame, up) {
      const view = page.defaultView;
      this.global |= this.hears(view, page, view) | this.hears(page, page, view);
      const holder = {
        up,
        kids: [],
        text: "",
        clip: frame.box,
        cursor: "auto",
        banned: up?.banned,
        avoided: up?.avoided,
      };
      return page.documentElement ? this.visit(page.documentElement, holder, { ...frame, view }) : null;
    }

    // What `target` listens for itself. What it listens for on behalf of others is noted on them.
    hears(target, within, view) {
      const { own, delegated } = jamel.hearing(target, view);
      for (const [selector, bit] of delegated) {
        for (const element of select(within, selector)) this.delegated.set(element, this.delegated.get(element) | bit);
      }
      return own | this.delegated.get(target);
    }

    visit(element, up, frame) {
      const tag = element.localName;
      const rect = element.getBoundingClientRect();
      if (!rect.width && !rect.height && !element.checkVisibility()) {
        if (frame.view.getComputedStyle(element).display !== "contents") return null;
      }
      const root = tag === "html" || tag === "body";
      const whole = root ? frame.box : placed(rect, frame);
      const onScreen = area(meet(whole, frame.box)) > 0;
      if (!onScreen && area(whole) && this.nodes.size > THOROUGH) return null;
      const node = new Node(element, up, frame, whole);
      node.avoided ||= Boolean(this.avoid) && element.matches(this.avoid);
      node.banned ||= node.avoided;
      this.nodes.set(element, node);
      if (onScreen || !area(whole)) this.examine(node, root);
      const place = this.flow.length;
      this.flow.push(node);
      if (tag === "iframe" || tag === "frame") this.visitFrame(node);
      else if (tag !== "select" && tag !== "textarea") this.visitChildren(node);
      if (node.shown && !node.banned) this.judge(node, root);
      if (!node.shown && this.flow.length === place + 1) this.flow.pop();
      return node;
    }

    examine(node, root) {
      const { element, frame } = node;
      const style = frame.view.getComputedStyle(element);
      const own = this.hears(element, element, frame.view);
      const { position, overflow } = style;
      node.floats = position === "fixed" || position === "absolute";
      if (node.floats) node.clip = frame.box;
      node.box = meet(node.whole, node.clip);
      node.cursor = style.cursor;
      node.faded ||= style.opacity === "0";
      node.shown = area(node.box) > 0 && style.visibility === "visible";
      if (root) this.global |= own;
      else node.hears = own;
      node.banned ||= element.disabled === true || (element.ariaDisabled === "true" && !root);
      if (overflow !== "visible" && !root && style.display !== "inline") node.clip = node.box;
      if (!node.shown || node.faded) return;
      if (/(auto|scroll)$/.test(overflow) && element.scrollHeight > element.clientHeight + 8) this.panes.push(node);
      if (element.getAttribute("aria-modal") === "true" || (node.tag === "dialog" && element.matches(":modal"))) {
        this.modal = node;
      }
    }

    adopt(node, kid) {
      if (!kid) return;
      node.kids.push(kid);
      if (kid.grade) node.inner.push(kid);
      else if (kid.inner.length) node.inner.push(...kid.inner);
      node.count += kid.count + (kid.grade > 0);
      if (kid.text && node.text.length < 120) node.text += ` ${kid.text}`;
      node.ownsText ||= !kid.grade && kid.ownsText;
      node.drawn ||= kid.drawn || ((kid.tag === "canvas" || kid.tag === "svg") && large(kid.whole));
      node.typed ||= kid.typed || (kid.tag === "textarea" && (kid.faded || !kid.shown || area(kid.whole) < 400));
    }

    visitChildren(node) {
      const { element } = node;
      const assigned = node.tag === "slot" ? element.assignedNodes() : [];
      const legible = (node.shown || (node.tag === "slot" && node.up.shown)) && !node.faded;
      let index = 0;
      const following = (child) => (assigned.length ? assigned[++index] : child.nextSibling);
      for (let child = assigned[0] ?? (element.shadowRoot ?? element).firstChild; child; child = following(child)) {
        if (child.nodeType === 1) this.adopt(node, this.visit(child, node, node.frame));
        else if (child.nodeType === 3 && legible && /\S/.test(child.data)) {
          const text = child.data.slice(0, 400);
          if (node.text.length < 120) node.text += ` ${text}`;
          node.ownsText = true;
          this.flow.push({ words: text, up: node });
        }
      }
    }

    visitFrame(node) {
      if (!node.shown) return;
      const { element, whole, box } = node;
      const frame = { x: whole[0] + element.clientLeft, y: whole[1] + element.clientTop, box, holder: node };
      if (!element.contentDocument) return void (node.foreign = true);
      const inside = this.enter(element.contentDocument, frame, node);
      this.adopt(node, inside);
      if (inside?.element.scrollHeight > element.clientHeight + 8) this.panes.push(inside);
    }

    // Decides, innermost first, whether `node` is a control, and which of those inside it are only its parts.
    judge(node, root) {
      const { element, tag, inner } = node;
      let role = node.foreign ? "frame" : declaredRole(element, tag);
      if (role === "canvas" && !large(node.box)) role = "";
      if (node.faded && !/checkbox|radio|file|combobox|slider|color/.test(role)) return;
      if (area(node.box) < 16 || (!role && (root || (tag === "label" && element.control)))) return;
      const become = (name, grade) => Object.assign(node, { role: name, grade });
      if (/editor|canvas|frame/.test(role)) return become(role, DECLARED);
      if (role) {
        const apart = (kid) =>
          kid.grade === DECLARED || (kid.grade === HEARD && !kid.text && area(kid.box) < area(node.box) / 3);
        for (const kid of inner) if (!apart(kid)) this.absorb(node, kid);
        const same =
          tag !== "label" &&
          inner.find((kid) => kid.grade && !node.ownsText && (kid.text || area(kid.box) > area(node.box) / 2));
        if (same) same.wrapper = node;
        else become(role, DECLARED);
        node.inner = inner.filter((kid) => kid.grade);
        return;
      }
      const hinted = node.cursor !== node.up.cursor && CURSORS.test(node.cursor);
      const grade = node.hears & PRESSES || element.getAttribute("draggable") === "true" ? HEARD : hinted ? HINTED : 0;
      if (!grade) return;
      const covers = area(node.box) > 0.85 * area(this.screen);
      if (covers && node.floats && /modal|overlay|backdrop|mask|dialog|scrim/i.test(element.getAttribute("class"))) {
        if (!(node.hears & sense.move)) return become("backdrop", grade);
      }
      if (large(node.box) && node.hears & (sense.press | sense.move | sense.wheel)) {
        if (node.typed || (node.cursor === "text" && node.ownsText)) return become("editor", grade);
        if (node.drawn || tag === "svg" || !node.text) return become("canvas", grade);
      }
      if (inner.length) {
        const pointed = CURSORS.test(node.cursor);
        if (!node.ownsText || covers || (inner.length > 3 && !pointed)) return;
        for (const kid of inner) if (kid.grade === HINTED && pointed) this.absorb(node, kid);
        return become("clickable", grade);
      }
      const items = node.box[3] - node.box[1] > 64 || /^(ul|ol|table|tbody)$/.test(tag) ? this.items(node) : [];
      for (const item of items) Object.assign(item, { role: "clickable", grade });
      if (items.length) Object.assign(node, { inner: items, count: items.length });
      else if (!covers || CURSORS.test(node.cursor) || !node.text || node.floats) become("clickable", grade);
    }

    absorb(node, kid) {
      node.hears |= kid.hears;
      node.ownsText ||= kid.ownsText;
      node.count--;
      kid.grade = 0;
    }

    // The look-alike children for which a container listens.
    items(node) {
      const kids = node.kids.filter((kid) => kid.shown && !kid.faded && !kid.banned);
      if (kids.length === 1 || node.tag === "table") return kids.flatMap((kid) => this.items(kid));
      const alike = kids.every(
        (kid) => kid.tag === kids[0].tag && kid.element.classList[0] === kids[0].element.classList[0],
      );
      if (!alike || kids.length < (/^(li|tr)$/.test(kids[0]?.tag) ? 2 : 3) || kids[0].tag === "p") return [];
      if (kids.some((kid) => kid.cursor === "text")) return [];
      return kids.flatMap((kid) =>
        kid.tag === "tr" && kid.text.length < 4 * kid.kids.length ? kid.kids.filter((cell) => cell.shown) : [kid],
      );
    }

    under(x, y) {
      let element = null;
      let frame = { x: 0, y: 0 };
      for (let root = document; root; root = element.shadowRoot ?? element.contentDocument) {
        if (element?.contentDocument) frame = this.nodes.get(element)?.kids[0]?.frame;
        const deeper = frame && root.elementFromPoint(x - frame.x, y - frame.y);
        if (!deeper || deeper === element) break;
        element = deeper;
      }
      while (element && !this.nodes.has(element)) element = element.parentElement;
      return this.nodes.get(element);
    }

    // The control, if any, that a click at this point would reach.
    at(x, y) {
      let node = this.under(x, y);
      if (node?.banned) return null;
      while (node && !node.grade) node = node.up;
      return node;
    }

    // Where `node` can be clicked, by place in the grid; null where something else is in the way.
    points(node, all) {
      const { box } = node;
      const points = [];
      for (const [across, down] of GRID) {
        const x = Math.floor(box[0] + ((box[2] - box[0]) * across) / 6);
        const y = Math.floor(box[1] + ((box[3] - box[1]) * down) / 6);
        points.push(this.at(x, y) === node ? [x, y] : null);
        if (points[points.length - 1] && !all) break;
      }
      return points;
    }

    // A modal shuts out the rest even if it has no backdrop, but for the menus that it opens above itself.
    shutOut(node) {
      let floats = false;
      for (let each = node; this.modal && each !== this.modal; each = each.up) {
        if (!each) return !floats || this.flow.indexOf(node) < this.flow.indexOf(this.modal);
        floats ||= each.floats;
      }
      return false;
    }

    controls() {
      const found = [];
      for (const node of this.flow) {
        if (!node.grade || (node.role !== "backdrop" && this.shutOut(node))) continue;
        const height = node.box[3] - node.box[1];
        if (height < 10 && height < (node.whole[3] - node.whole[1]) / 3) continue; // a sliver of something folded away
        node.points = this.points(node, /canvas|editor|frame/.test(node.role) || node.tag === "textarea");
        if (node.points.some(Boolean)) found.push(node);
      }
      const elements = new Set(found.map((node) => node.element));
      return found.filter((node) => !(node.tag === "label" && elements.has(node.element.control)));
    }
  }

  Object.assign(jamel, { Survey, area });
})();
