// The sources, with what each owns and whether this node is in touch with it.

/** @import { Source } from "./status.js" */

import { find, html, showIf, update } from "./dom.js";
import { formatList, formatPlural } from "./format.js";

const MOST_PREFIXES = 6;

/** @param {Source} source */
function drawSource({ name, address, owns, away, standbys }) {
	const patterns = owns.map((prefix) => `${prefix}*`);
	const notes = [address, standbys && formatPlural(standbys.length, "standby"), away && "away"];
	return html(
		"li",
		{ class: away ? "danger" : "" },
		html("bdi", {}, name),
		html("code", {}, formatList(patterns, MOST_PREFIXES)),
		html("span", { class: "note" }, notes.filter(Boolean).join(" · ")),
	);
}

/**
 * One source that owns every name needs no list.
 * @param {Source[]} sources
 */
export function showSources(sources) {
	const isPlain = sources.length <= 1 && sources.every(({ owns }) => owns.includes(""));
	showIf("sources", !isPlain);
	update(find("source-list", HTMLElement), isPlain ? [] : sources.map(drawSource));
}
