// The sources, with what each owns and whether this node is in touch with it.

import { find, html } from "./dom.js";

const MOST_PREFIXES = 6;

/** @typedef {import("./api.js").Source} Source */

/** @param {string[]} prefixes */
function describePrefixes(prefixes) {
	const shown = prefixes.slice(0, MOST_PREFIXES).map((prefix) => `${prefix}*`);
	const rest = prefixes.length - shown.length;
	return shown.join(" ") + (rest ? ` and ${rest} more` : "");
}

/** @param {Source} source */
function drawSource({ name, address, owns, away }) {
	return html(
		"li",
		{ class: away ? "away" : "" },
		html("bdi", { title: name }, name),
		html("code", {}, describePrefixes(owns)),
		html("span", { class: "note" }, away ? `${address} · away` : address),
	);
}

/**
 * One source that owns every name needs no list.
 * @param {Source[]} sources
 */
export function showSources(sources) {
	const isPlain = sources.length <= 1 && sources.every(({ owns }) => owns.includes(""));
	find("sources", HTMLElement).hidden = isPlain;
	find("source-list", HTMLElement).replaceChildren(...(isPlain ? [] : sources.map(drawSource)));
}
