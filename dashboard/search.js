// What the text in the search box means.

/** @import { Listing } from "./api.js" */

/**
 * A name may have an @ of its own, so only a number after the last one is a tolerance.
 * @param {string} text such as "msft", "MSFT@0.05" or "=A+B@1%"
 */
export function parseSearch(text) {
	const [, name, tolerance = ""] =
		text.trim().match(/^(.*?)(?: *@ *([-\d.][-+\d.e]*%?)?)?$/is) ?? [];
	return { name, tolerance, isExpression: name.startsWith("=") };
}

/**
 * The item that was meant: the one of that name, in whichever letter case, or the only match.
 * Anything else is taken as typed, as it may be carried elsewhere or published later.
 * @param {string} name
 * @param {Listing} listing in which the closest match comes first
 */
export function resolve(name, { items: [first], matches }) {
	const isMeant = matches === 1 || first?.item.toLowerCase() === name.toLowerCase();
	return isMeant ? first.item : name;
}
