// Builds elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | false | undefined>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) node.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) node.append(child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function refill(parent, ...children) {
  parent.replaceChildren();
  furnish(parent, {}, children);
}

/** @param {string} text */
export function smallPrint(text) {
  return html('p', { class: 'note' }, text);
}

/**
 * @param {string} label
 * @param {Attributes} attributes
 * @param {() => void} act
 */
export function button(label, attributes, act) {
  const node = html('button', { type: 'button', ...attributes }, label);
  node.addEventListener('click', act);
  return node;
}

/**
 * Runs `draw`, then gives the keyboard's focus back to the element with the same data-key, or if
 * that is gone to the part of the page that held it.
 * @param {() => void} draw
 */
export function keepingFocus(draw) {
  const before = /** @type {HTMLElement} */ (document.activeElement);
  const region = before.closest('[tabindex="-1"][id]');
  draw();
  if (before.isConnected) return;
  const twin = document.querySelector(`[data-key="${CSS.escape(before.dataset.key ?? '')}"]`);
  /** @type {HTMLElement | null} */ (twin ?? region)?.focus({ preventScroll: true });
}
