// Puts each control into words, and the page into a report for Python.
(() => {
  "use strict";
  const jamel = globalThis[Symbol.for("jamel")];
  const MOST_CONTROLS = 250;
  const MOST_TEXT = 4000;
  const STATE_WORDS =
    "active|selected|current|checked|open|opened|show|shown|in|on|off|hover|hovered|focus|focused|" +
    "disabled|enabled|collapsed|expanded|closed|hidden|visible|toggled|pressed|highlight|highlighted|dirty|pristine|" +
    "touched|untouched|valid|invalid|empty|odd|even|first|last|completed|editing|dragging|past|present|future";
  const STATE = new RegExp(`(^|[-_])(${STATE_WORDS})$|^(is|has|ng|ui-state)-|\\d{3}|[:\\[]`, "i");
  const ICON = /(?:^|[-_])(?:fa|glyphicon|icon|ico|bi|bxs?|bxl|mdi|ti|ion|ri|feather|lucide|sprite)[-_]+([a-z][\w-]*)/i;
  const NOT_ICON = /^(fw|lg|sm|xs|md|solid|regular|light|brands|img|only|wrapper|button|btn)$/;
  const REGIONS = /^(menu|menubar|toolbar|tablist|listbox|tree|grid|navigation|tabpanel|search|radiogroup)$/;
  const LANDMARKS = {
    nav: "navigation",
    aside: "sidebar",
    header: "header",
    footer: "footer",
    table: "table",
    fieldset: "group",
  };

  const tidy = (text, limit = 60) =>
    `${text ?? ""}`
      .replace(/[\s\ue000-\uf8ff\u200b\ufeff]+/g, " ")
      .trim()
      .slice(0, limit)
      .toWellFormed();
  const spaced = (name) =>
    tidy(
      name
        .replace(/([a-z])([A-Z])/g, "$1 $2")
        .replace(/[-_.]+/g, " ")
        .toLowerCase(),
    );
  const classes = (element) => [...element.classList].filter((name) => !STATE.test(name));
  const stableId = ({ id }) => (typeof id === "string" && !/\d|:|^(radix|headlessui|react-aria)/.test(id) ? id : "");
  const attribute = (element, names) => {
    for (const name of names) if (tidy(element.getAttribute(name))) return tidy(element.getAttribute(name));
    return "";
  };
  const TITLES = [
    "title",
    "data-tooltip",
    "data-original-title",
    "data-bs-original-title",
    "data-title",
    "alt",
    "label",
  ];

  function outward(node, levels = Infinity) {
    const chain = [];
    for (; node && chain.length < levels; node = node.up) if (node.element) chain.push(node);
    return chain;
  }

  function labelled(element) {
    const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
    const labels = ids.map((id) => element.getRootNode().getElementById(id)?.textContent ?? "");
    return tidy(labels.join(" ")) || attribute(element, ["aria-label"]);
  }

  function iconName(element) {
    const parts = [element, ...Array.prototype.slice.call(element.querySelectorAll("*"), 0, 6)];
    for (const part of parts) {
      const titled = part.localName === "title" ? tidy(part.textContent) : attribute(part, [...TITLES, "aria-label"]);
      if (titled) return titled;
    }
    for (const part of parts) {
      const icon = [...part.classList].map((name) => ICON.exec(name)?.[1]).find((name) => name && !NOT_ICON.test(name));
      const picture = /([a-z][\w-]*)(\.\w+)?$/i.exec(
        attribute(part, ["data-icon", "xlink:href", "src"]).replace(/^(data|blob):.*/, ""),
      );
      if (icon || picture) return spaced(icon ?? picture[1]);
    }
    return "";
  }

  // A field without a label is usually named by the words just before it.
  function wordsBefore(node) {
    for (const each of outward(node, 3)) {
      const before = each.up.kids[each.up.kids.indexOf(each) - 1];
      if (before?.text && !before.grade && !before.inner.length) return tidy(before.text, 40);
    }
    return "";
  }

  function nameOf(node, subject, field) {
    const { element } = node;
    const surface = /canvas|editor|backdrop|frame/.test(node.role);
    const label = subject.labels?.[0];
    const caption =
      label && tidy([...label.childNodes].map((part) => (part.contains(subject) ? "" : part.textContent)).join(" "));
    const pressed = node.tag === "input" && node.role === "button" ? element.value || element.type : "";
    const words = labelled(subject) || caption || (field || surface ? "" : tidy(pressed || node.text));
    if (/\p{L}{2}|\p{Script=Han}/u.test(words)) return words;
    let hint = attribute(element, ["placeholder", ...TITLES]);
    for (const each of outward(node.up, 5)) if (each.count <= (field ? 3 : 1)) hint ||= attribute(each.element, TITLES);
    if (!hint && field && element.getRootNode().host) hint = attribute(element.getRootNode().host, TITLES);
    if (!surface && !field) hint ||= iconName(element) || (words ? "" : tidy(element.textContent));
    if (field && !/checkbox|radio/.test(node.role)) hint ||= wordsBefore(node);
    if (!words) hint ||= spaced(attribute(subject, ["name", "data-action", "data-testid"]) || stableId(element));
    for (const each of outward(node, 3))
      if (!words) hint ||= spaced(classes(each.element).slice(-2).join(" ") || stableId(each.element));
    return tidy(`${words} ${hint}`) || node.tag;
  }

  // These two ignore what is shown, so that scrolling or opening a menu changes no control's identity.
  const heading = (element) => tidy(element.querySelector("h1, h2, h3, h4, h5, h6, legend, caption")?.textContent, 30);
  function lead(element) {
    const texts = element.ownerDocument.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const { data, parentNode } = texts.currentNode;
      if (/[\p{L}\p{N}]/u.test(data) && !/^(script|style|textarea|option)$/.test(parentNode.localName))
        return tidy(data, 30);
    }
    return "";
  }

  function regionOf(node) {
    if (node.region !== undefined) return node.region;
    const { element, tag } = node;
    const role = element.getAttribute("role") ?? "";
    const names = ` ${element.getAttribute("class") ?? ""} `;
    let kind = REGIONS.test(role) ? role : LANDMARKS[tag];
    if (tag === "dialog" || /dialog$/.test(role) || (node.floats && /(modal|dialog)\s/i.test(names))) kind = "dialog";
    else if (tag === "form") kind = "form";
    else if (tag !== "body" && tag !== "html")
      kind ??= /(toolbar|sidebar|navbar|menu|card|panel)\s/i.exec(names)?.[1].toLowerCase();
    const title = kind && (labelled(element) || (/dialog|form|card|panel|group/.test(kind) ? heading(element) : ""));
    return (node.region = kind ? { kind, title } : null);
  }

  // The list item, table row or card that holds a control. It is known by its first words, which seldom change.
  function rowOf(node) {
    const twinned = (one) =>
      one.up.kids.some(
        (kid) => kid !== one && kid.tag === one.tag && kid.element.classList[0] === one.element.classList[0],
      );
    for (const each of outward(node, 9)) {
      const { tag, element } = each;
      if (element.getElementsByTagName("*").length > 150 || regionOf(each)?.title) break;
      const listed = /^(li|tr|article)$/.test(tag) || /^(row|listitem)$/.test(element.getAttribute("role"));
      const card =
        each !== node && tag !== "td" && element.classList[0] && twinned(each) && !(node.text && twinned(node));
      if ((listed || card) && lead(element) && (tag !== "tr" || each.up.kids.length > 1)) return each;
    }
    return null;
  }

  function surroundings(node) {
    const regions = outward(node.up).map(regionOf).filter(Boolean);
    const first = (kind) => regions.find((region) => region.kind === kind);
    const region = first("dialog") ?? first("form") ?? regions[0];
    const shared = regions.some(({ kind }) => /navigation|sidebar|navbar|header|footer/.test(kind));
    const row = rowOf(node);
    const { element } = row ?? node;
    const position = Array.prototype.indexOf.call(element.parentNode.children, element);
    const words = row ? (row.tag !== "li" && heading(element)) || lead(element) : "";
    return {
      region: region?.kind ?? "",
      title: region?.title ?? "",
      shared,
      row: tidy(node.element.textContent).startsWith(words) ? "" : words,
      position,
    };
  }

  function traitsOf(node, subject, field) {
    const near = outward(node, 3).filter(
      (each, level) => !level || each === node.wrapper || each.inner.length === 1 || (level === 1 && each.tag === "li"),
    );
    const aria = (name) => near.map((each) => each.element.getAttribute(`aria-${name}`)).find(Boolean);
    const names = near.map((each) => each.element.getAttribute("class") ?? "").join(" ");
    const expanded = node.tag === "summary" ? `${node.element.parentElement.open}` : aria("expanded");
    const traits = {
      checked: subject.checked === true || aria("checked") === "true" || aria("pressed") === "true",
      selected:
        aria("selected") === "true" ||
        /page|true|step/.test(aria("current")) ||
        /(^|[\s_-])(active|selected|current)(\s|$)/.test(names),
      expanded: expanded === "true",
      collapsed: expanded === "false",
      haspopup:
        (aria("haspopup") ?? "false") !== "false" ||
        /dropdown|modal|collapse/.test(attribute(subject, ["data-toggle", "data-bs-toggle"])),
      filled: field && !/checkbox|radio/.test(node.role) && node.tag !== "select" && Boolean(subject.value),
      required: subject.required === true || aria("required") === "true",
      invalid: aria("invalid") === "true" || (field && Boolean(subject.value) && subject.validity?.valid === false),
      readonly: subject.readOnly === true,
      disabled: /(^|[\s_-])disabled(\s|$)/.test(names),
      focused: subject.getRootNode().activeElement === subject && subject.ownerDocument.hasFocus(),
      submit: subject.type === "submit" && Boolean(subject.form),
      draggable:
        subject.getAttribute("draggable") === "true" ||
        Boolean(node.hears & jamel.sense.drag) ||
        /move|grab|resize/.test(node.cursor) ||
        /drag|handle|sortable|resiz|slider|splitter/i.test(names),
    };
    return Object.keys(traits).filter((name) => traits[name]);
  }

  const senses = (bits) => Object.keys(jamel.sense).filter((name) => bits & jamel.sense[name]);
  const family = (node) =>
    outward(node, 3)
      .map(({ element, tag }) => [tag, ...classes(element).slice(0, 1)].join(".").replace(/\d+/g, ""))
      .reverse()
      .join(">");
  const rounded = ([left, top, right, bottom]) => [left, top, right - left, bottom - top].map(Math.round);

  // Where the first and last labelled things on a surface are, such as the items of a timeline.
  function thingsOn(surface, survey) {
    const labels = survey.flow.filter((item) => item.words && outward(item.up).find((node) => node.grade) === surface);
    const middles = labels.map(
      ({ up: { box } }) => box && [Math.floor((box[0] + box[2]) / 2), Math.floor((box[1] + box[3]) / 2)],
    );
    const clear = (point) => point && survey.at(...point) === surface;
    return middles.some(clear) ? [middles.find(clear), middles.findLast(clear)] : [];
  }

  function describe(node, survey) {
    const subject = (node.tag === "label" && node.element.control) || node.element;
    const field = /^(input|select|textarea)$/.test(subject.localName) && node.role !== "button";
    let inherited = 0;
    for (const each of outward(node.up, /button|link/.test(node.role) ? 2 : 6)) inherited |= each.hears;
    const control = {
      role: node.role,
      tag: node.tag,
      name: nameOf(node, subject, field),
      tip:
        attribute(node.element, TITLES) ||
        (node.role === "link" && /\p{L}/u.test(node.element.textContent) ? tidy(node.element.textContent) : ""),
      id: attribute(subject, ["data-testid"]) || stableId(subject),
      family: family(node),
      traits: traitsOf(node, subject, field),
      box: rounded(node.box),
      points: node.points,
      hears: senses(node.hears | (node.up.inner?.length === 1 ? node.up.hears : 0)),
      inherits: senses(inherited),
      ...surroundings(node),
    };
    const link = node.tag === "a" && node.element.getAttribute("href");
    if (link && link !== "#" && !/^\s*javascript:/i.test(link))
      control.href = URL.parse(link, node.element.baseURI)?.href ?? "";
    if (node.role === "canvas") control.things = thingsOn(node, survey);
    if (node.role === "editor") control.value = tidy(node.text, 40);
    if (!field) return control;
    const options =
      subject.localName === "select"
        ? [...subject.options].filter((option) => !option.disabled && !option.selected)
        : [];
    return Object.assign(control, {
      type: subject.type,
      field: subject.getAttribute("name") ?? "",
      value: /password|checkbox|radio|file/.test(subject.type)
        ? ""
        : tidy(subject.selectedOptions?.[0]?.label ?? subject.value, 40),
      options: options.slice(0, 12).map((option) => tidy(option.label, 200)),
      range: [subject.min ?? "", subject.max ?? ""],
    });
  }

  const room = ({ scrollTop, scrollHeight, clientHeight }) => ({
    up: scrollTop > 1,
    down: scrollTop + clientHeight < scrollHeight - 2,
  });

  // What scrolls, most prominent first. A pane counts only if it can be reached.
  function panesOf(survey, controls) {
    const holds = (pane, node) => outward(node).includes(pane);
    const panes = survey.panes
      .filter((pane) => pane.tag !== "body" || pane.element !== document.scrollingElement)
      .filter(
        (pane) =>
          controls.some((node) => holds(pane, node)) ||
          pane.element.contains(
            document.elementFromPoint((pane.box[0] + pane.box[2]) / 2, (pane.box[1] + pane.box[3]) / 2),
          ),
      )
      .sort((a, b) => jamel.area(b.box) - jamel.area(a.box));
    const page = survey.nodes.get(document.scrollingElement);
    const locked = [document.documentElement, document.body].some(
      (root) => root && getComputedStyle(root).overflowY === "hidden",
    );
    const { up, down } = page ? room(page.element) : {};
    return (up || down) && !locked && !survey.modal ? [page, ...panes.filter((pane) => pane !== page)] : panes;
  }

  jamel.scan = (avoid, logout) => {
    if (avoid && !CSS.supports(`selector(:not(${avoid}))`)) return "bad selector";
    const survey = new jamel.Survey(avoid);
    const logsOut = (node) =>
      logout &&
      new RegExp(logout, "i").test(`${nameOf(node, node.element, false)} ${attribute(node.element, ["href", "id"])}`);
    const controls = survey
      .controls()
      .filter((node) => !logsOut(node))
      .slice(0, MOST_CONTROLS);
    const panes = panesOf(survey, controls).slice(0, 4);
    const numbers = new Map(controls.map((node, index) => [node, index]));
    jamel.last = { controls, panes, avoid, shuns: (avoid || logout) && logsOut };
    const flow = [];
    let budget = MOST_TEXT;
    for (const item of survey.flow) {
      if (numbers.has(item)) flow.push(numbers.get(item));
      if (!item.words || budget <= 0 || survey.shutOut(item)) continue;
      const owner = outward(item.up).find((node) => node.grade);
      const words = tidy(item.words, 200);
      if (!words || (owner && !/canvas|backdrop/.test(owner.role) && owner.text.length <= 40)) continue;
      budget -= words.length;
      if (typeof flow.at(-1) === "string" && flow.at(-1).length < 100) flow.push(`${flow.pop()} ${words}`);
      else flow.push(words);
    }
    let keyed = survey.global;
    for (const node of outward(survey.nodes.get(document.activeElement))) keyed |= node.hears;
    const outerToJSON = Array.prototype.toJSON; // old libraries add one that spoils JSON.stringify
    delete Array.prototype.toJSON;
    const report = JSON.stringify({
      url: location.href,
      title: tidy(document.title),
      controls: controls.map((node) => describe(node, survey)),
      flow,
      hears: senses(keyed),
      panes: panes.map((pane) => ({
        name: nameOf({ ...pane, role: "frame" }, pane.element, false),
        box: rounded(pane.box),
        ...room(pane.element),
      })),
    });
    if (outerToJSON) Array.prototype.toJSON = outerToJSON;
    return report;
  };
})();
