// The totals at the top of the page.

/** @import { Counts, Member } from "./status.js" */

import { find, html, update } from "./dom.js";
import { formatCount, formatDuration, formatLoss, formatPlural, formatShare } from "./format.js";

/** @param {Counts} counts */
export function sent({ updates_out, deliveries }) {
	return updates_out + deliveries;
}

/**
 * @param {Member[]} members
 * @param {(member: Member) => number} amount
 */
function total(members, amount) {
	return members.reduce((sum, member) => sum + amount(member), 0);
}

/** @param {Member[]} members */
function describeSavings(members) {
	const saved = total(members, ({ load }) => load.filtered);
	const all = saved + total(members, ({ load }) => sent(load));
	return [formatShare(saved, all), `${formatCount(saved)} of ${formatCount(all)}`];
}

/**
 * Every subscription counts alike, whichever node has it.
 * @param {Member[]} members
 */
function describeLoss(members) {
	const copies = total(members, ({ load }) => load.subscriptions);
	const lost = total(members, ({ load }) => load.subscriptions * load.fidelity_loss_percent);
	return copies ? [formatLoss(lost / copies), "in the last minute"] : ["–", "no subscriptions"];
}

/** @param {Member[]} members */
function describeFullest(members) {
	const use = (/** @type {Member} */ { load }) => load.link_use_percent ?? -1;
	const fullest = members.reduce((most, member) => (use(member) > use(most) ? member : most));
	if (use(fullest) < 0) return ["–", "none has filled up"];
	return [`${Math.round(use(fullest))}%`, `at ${fullest.name}`];
}

/** @param {Member[]} members */
function describeSubscriptions(members) {
	const stale = total(members, ({ load }) => load.nan_subscriptions);
	const note = stale
		? `${formatCount(stale)} with NaN`
		: `at ${formatPlural(members.length, "node")}`;
	return [formatCount(total(members, ({ load }) => load.subscriptions)), note];
}

/** @param {Member[]} members */
function describeOutput(members) {
	const messages = total(members, ({ rates }) => (rates ? sent(rates) : 0));
	return [members[0].rates ? formatCount(messages) : "–", "a second"];
}

/** @param {Member[]} members */
function describeBacklog(members) {
	const lag = Math.max(...members.map(({ load }) => load.lag));
	return [formatCount(total(members, ({ load }) => load.backlog)), `oldest ${formatDuration(lag)}`];
}

/** @type {[string, (members: Member[]) => string[]][]} */
const TILES = [
	["Messages saved", describeSavings],
	["Fidelity loss", describeLoss],
	["Fullest link", describeFullest],
	["Subscriptions", describeSubscriptions],
	["Updates in", ([{ rates }]) => [rates ? formatCount(rates.updates_in) : "–", "a second, here"]],
	["Messages out", describeOutput],
	["Backlog", describeBacklog],
];

/** @param {Member[]} members the first is the node that serves the page */
export function showSummary(members) {
	const tiles = TILES.map(([title, describe]) => {
		const [figure, note] = describe(members);
		return html(
			"div",
			{ class: "card" },
			html("dt", {}, title),
			html("dd", { class: "figure" }, figure),
			html("dd", { class: "note", title: note }, note),
		);
	});
	update(find("summary", HTMLElement), tiles);
}
