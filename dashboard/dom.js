// Elements are built from text and never from markup, so that a name cannot inject HTML.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
	const element = document.getElementById(id);
	if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} "${id}"`);
	return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
	element.append(...children);
	return element;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
export function html(tag, attributes, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
export function svg(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Leaves equal text alone, so that it stays selected and is not announced again.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
	const element = find(id, Element);
	if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} id
 * @param {unknown} isShown
 */
export function showIf(id, isShown) {
	find(id, Element).toggleAttribute("hidden", !isShown);
}

/**
 * Changes an element's children in place to match `children`. Replacing them each second would
 * end a selection, close a tooltip and swallow a click.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function update(parent, children) {
	const old = [...parent.childNodes];
	children.forEach((child, index) => {
		const kept = old[index];
		if (!kept) parent.append(child);
		else if (kept.isEqualNode(child)) return;
		else if (
			kept instanceof Element &&
			child instanceof Element &&
			kept.tagName === child.tagName
		) {
			for (const name of kept.getAttributeNames())
				if (!child.hasAttribute(name)) kept.removeAttribute(name);
			for (const { name, value } of child.attributes) kept.setAttribute(name, value);
			update(kept, [...child.childNodes]);
		} else kept.replaceWith(child);
	});
	for (const surplus of old.slice(children.length)) surplus.remove();
}

const ruler = document.createElement("canvas").getContext("2d");

/**
 * The width of text in a picture, in the font that the style sheet gives it.
 * @param {string} text
 */
export function measure(text) {
	if (!ruler) return 0;
	ruler.font = '12px system-ui, "Liberation Sans", sans-serif';
	return Math.ceil(ruler.measureText(text).width);
}
