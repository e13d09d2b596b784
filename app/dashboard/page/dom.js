// DOM construction and incremental updates. A string always becomes a text node and is never parsed
// as HTML, so build all elements through this module.

/** @typedef {Node | string | false | null | undefined} ContentItem */
/** @typedef {ContentItem | ContentItem[]} Content */

/**
 * Converts `content` to nodes. A falsy item becomes an empty text node, so that its siblings keep
 * the indexes by which `patchChildren` matches them.
 * @param {Content[]} content
 */
const toNodes = (content) =>
  content.flat().map((item) => (item instanceof Node ? item : new Text(item || "")));

/**
 * @param {string} tag
 * @param {Record<string, string | number | false | undefined>} attributes
 * @param {Content[]} content
 */
export function createElement(tag, attributes = {}, ...content) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) node.setAttribute(name, String(value));
  }
  node.append(...toNodes(content));
  return node;
}

/**
 * Returns the element of index.html with this `id`. Throws unless it is an instance of `type`.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function getElement(id, type) {
  const node = document.getElementById(id);
  if (node instanceof type) return node;
  throw new Error(`the page has no ${type.name} with id ${id}`);
}

/**
 * Updates the children of `parent` to `content`. Only differences are applied, so a refresh
 * preserves focus, selection and input. Nodes are matched by `data-key`, or else by index.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function patchChildren(parent, ...content) {
  const existingNodes = new Map(
    [...parent.childNodes].map((node, index) => [getNodeKey(node, index), node]),
  );
  const children = toNodes(content).map((node, index) => {
    const key = getNodeKey(node, index);
    const oldNode = existingNodes.get(key);
    existingNodes.delete(key);
    return oldNode ? patchNode(oldNode, node) : node;
  });
  reorderChildren(parent, children);
}

/** @param {Node} node @param {number} index */
function getNodeKey(node, index) {
  const key = node instanceof HTMLElement ? node.dataset.key : undefined;
  return key === undefined ? `${node.nodeName} at ${index}` : `${node.nodeName} for ${key}`;
}

/** @param {Node} oldNode @param {Node} newNode */
function patchNode(oldNode, newNode) {
  if (oldNode.isEqualNode(newNode)) return oldNode;
  if (oldNode instanceof Element && newNode instanceof Element) {
    // Freeze a list while it is hovered or focused, so that items do not move before a click.
    if (oldNode.matches("[data-freeze-on-hover]:is(:hover, :focus-within)")) return oldNode;
    for (const name of oldNode.getAttributeNames()) {
      if (!newNode.hasAttribute(name)) oldNode.removeAttribute(name);
    }
    for (const { name, value } of newNode.attributes) {
      if (oldNode.getAttribute(name) !== value) oldNode.setAttribute(name, value);
    }
    patchChildren(oldNode, [...newNode.childNodes]);
  } else {
    oldNode.nodeValue = newNode.nodeValue;
  }
  return oldNode;
}

/**
 * Makes `children` the child list of `parent`. Moving a node clears its focus and selection, so the
 * node that has them stays in position and the others are moved.
 * @param {Element} parent
 * @param {Node[]} children
 */
function reorderChildren(parent, children) {
  const retainedNodes = new Set(children);
  for (const node of [...parent.childNodes]) if (!retainedNodes.has(node)) node.remove();

  const selection = getSelection();
  const activeNode = selection?.isCollapsed
    ? document.activeElement
    : (selection?.anchorNode ?? null);
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const node of children) {
    if (node === next || node.contains(activeNode)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
