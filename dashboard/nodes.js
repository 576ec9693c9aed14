// The table of nodes.

/** @import { Counts, Member, Overlay, Peer } from "./status.js" */

import { find, html, update } from "./dom.js";
import { formatCount, formatDuration, formatLoss, formatRate, formatShare } from "./format.js";
import { shortenAll } from "./labels.js";
import { STATES, feedsOf, isTroubled } from "./status.js";
import { sent } from "./summary.js";

const MOST_LETTERS = 24;

/** @param {Member} member */
function drawLinkUse({ load: { link_use_percent: percent } }) {
	if (percent === undefined) return undefined;
	const bar = html("meter", { value: percent, max: 100, high: 80, optimum: 0 });
	return html("span", {}, bar, html("data", {}, `${Math.round(percent)}%`));
}

/**
 * Another source's links are not in this node's status, so its dependents cannot be counted.
 * @param {Member} member
 * @param {Overlay} overlay
 */
function countDependents({ name, role }, overlay) {
	const isKnown = role !== "source" || name === overlay.self;
	return isKnown ? `${feedsOf(overlay, name).dependents.length}` : undefined;
}

/** @param {number} [bytesPerSecond] */
function formatKnownRate(bytesPerSecond) {
	return bytesPerSecond === undefined ? undefined : formatRate(bytesPerSecond);
}

/**
 * A cell is undefined if the node has no such figure.
 * @type {[string, (member: Member, overlay: Overlay) => string | Node | undefined][]}
 */
const COLUMNS = [
	["Loss", ({ load }) => (load.subscriptions ? formatLoss(load.fidelity_loss_percent) : undefined)],
	["Links full", drawLinkUse],
	["Saved", ({ load }) => formatShare(load.filtered, load.filtered + sent(load))],
	["Subscriptions", ({ load }) => formatCount(load.subscriptions)],
	["Feeds", countDependents],
	["In/s", ({ rates }) => rates && formatCount(rates.updates_in)],
	["Out/s", ({ rates }) => rates && formatCount(sent(rates))],
	["Backlog", ({ load }) => formatCount(load.backlog)],
	["Lag", ({ load }) => formatDuration(load.lag)],
	["Links in", ({ rates }) => formatKnownRate(rates?.bytes_in)],
	["Links out", ({ rates }) => formatKnownRate(rates?.bytes_out)],
	["Uplink", ({ load }) => formatKnownRate(load.uplink)],
	["Slowest link", ({ load }) => formatKnownRate(load.slowest_link)],
];

/**
 * @param {Peer} peer
 * @param {string} label
 * @param {Overlay} overlay
 */
function drawRow({ name, state, detail, member }, label, overlay) {
	const { grade, sign } = STATES[state];
	const figures = member
		? COLUMNS.map(([, cell]) => html("td", {}, cell(member, overlay) ?? "–"))
		: [html("td", { class: "note", colspan: COLUMNS.length }, detail)];
	return html(
		"tr",
		{ "data-node": name },
		html("td", {}, html("bdi", { title: name }, label)),
		html("td", { class: grade, title: detail }, `${sign} ${state}`),
		...figures,
	);
}

/**
 * Nodes in trouble come first, as a long table scrolls.
 * @param {Overlay} overlay
 */
export function showNodes(overlay) {
	const peers = overlay.peers.filter(({ state }) => state !== "unknown");
	const labels = shortenAll(
		peers.map(({ name }) => name),
		MOST_LETTERS,
	);
	const titles = ["Node", "State", ...COLUMNS.map(([title]) => title)];
	const headings = titles.map((title) => html("th", { scope: "col" }, title));

	peers.sort((a, b) => +isTroubled(b) - +isTroubled(a));
	update(find("node-headings", HTMLElement), [html("tr", {}, ...headings)]);
	update(
		find("node-rows", HTMLElement),
		peers.map((peer) => drawRow(peer, labels.get(peer.name) ?? "", overlay)),
	);
}
