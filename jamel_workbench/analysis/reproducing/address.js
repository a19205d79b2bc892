// Where a control of the last scan is: a CSS path for each frame around it and for itself, and its test id.
(index) => {
  const steady = (element) =>
    /^[a-z][a-z_-]*\d{0,2}$/i.test(element.id) && element.getRootNode() === element.ownerDocument &&
    element.ownerDocument.querySelectorAll(`#${element.id}`).length === 1;

  function path(element) {
    if (steady(element)) return `#${element.id}`;
    const parent = element.parentNode.host ?? element.parentElement;
    const tag = CSS.escape(element.localName);
    if (!parent) return tag;
    const siblings = [...element.parentNode.children];
    const alone = siblings.filter((each) => each.localName === element.localName).length === 1;
    return `${path(parent)} > ${tag}${alone ? "" : `:nth-child(${siblings.indexOf(element) + 1})`}`;
  }

  const control = globalThis[Symbol.for("jamel")].last.controls[index];
  const paths = [];
  for (let node = control; node; node = node.frame.holder) paths.unshift(path(node.element));
  return { paths, test_id: control.element.getAttribute("data-testid") ?? "" };
}
