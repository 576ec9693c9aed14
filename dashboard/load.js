// How hard the nodes work: the totals at the top of the page, and the table of nodes.

import { find, html } from "./dom.js";
import {
	formatCount,
	formatDuration,
	formatLoss,
	formatPlural,
	formatRate,
	formatShare,
} from "./format.js";

/** Repositories report their counts now and then, so a rate needs a few samples to be steady. */
const SAMPLES = 6;

/**
 * @typedef {import("./api.js").Member} Member
 * @typedef {import("./api.js").Load} Load
 * @typedef {Exclude<keyof Load, "uplink" | "slowest_link">} Count
 * @typedef {Member & {rate: (count: Count) => number}} Rated
 */

/** @param {Load} load */
function sent(load) {
	return load.updates_out + load.deliveries;
}

/** @param {Rated} member */
function sendRate(member) {
	return member.rate("updates_out") + member.rate("deliveries");
}

/**
 * The node's uplink, with a bar for how much of it is in use.
 * @param {Rated} member
 */
function drawUplink(member) {
	const { uplink } = member.load;
	if (!uplink) return "–";
	const used = member.rate("bytes_out");
	const title = `${formatShare(Math.min(used, uplink), uplink)} in use`;
	const bar = html("meter", { value: `${used / uplink}`, high: "0.8", optimum: "0", title });
	return html("span", {}, bar, formatRate(uplink));
}

/** @type {[string, (member: Rated) => string | Node][]} */
const COLUMNS = [
	["Node", ({ name }) => html("bdi", { title: name }, name)],
	["Level", ({ level }) => `${level}`],
	["Dependents", ({ dependents }) => `${dependents.length}`],
	["Loss", ({ load }) => (load.subscriptions ? formatLoss(load.fidelity_loss_percent) : "–")],
	["In/s", (member) => formatCount(member.rate("updates_in"))],
	["Out/s", (member) => formatCount(sendRate(member))],
	["Backlog", ({ load }) => formatCount(load.backlog)],
	["Lag", ({ load }) => formatDuration(load.lag)],
	["Saved", ({ load }) => formatShare(load.filtered, load.filtered + sent(load))],
	["Links in", (member) => formatRate(member.rate("bytes_in"))],
	["Links out", (member) => formatRate(member.rate("bytes_out"))],
	["Uplink", drawUplink],
	["Slowest link", ({ load }) => (load.slowest_link ? formatRate(load.slowest_link) : "–")],
];

/**
 * Every subscription counts alike, whichever node has it.
 * @param {Rated[]} members
 */
function describeLoss(members) {
	const loads = members.map(({ load }) => load).filter((load) => load.subscriptions);
	if (!loads.length) return ["–", "no subscriptions"];
	const copies = loads.reduce((sum, load) => sum + load.subscriptions, 0);
	const lost = loads.reduce(
		(sum, load) => sum + load.subscriptions * load.fidelity_loss_percent,
		0,
	);
	return [formatLoss(lost / copies), "last minute"];
}

/** @param {Rated} member */
function describeLinks(member) {
	const { uplink, slowest_link } = member.load;
	const notes = [`${formatRate(member.rate("bytes_in"))} in`];
	if (uplink) notes.push(`uplink ${formatRate(uplink)}`);
	else if (slowest_link) notes.push(`slowest ${formatRate(slowest_link)}`);
	return [formatRate(member.rate("bytes_out")), notes.join(" · ")];
}

/** @param {Rated[]} members the first is the node that serves the page */
export function showSummary(members) {
	const total = (/** @type {(member: Rated) => number} */ amount) =>
		members.reduce((sum, member) => sum + amount(member), 0);
	const saved = total(({ load }) => load.filtered);
	const all = saved + total(({ load }) => sent(load));
	const subscriptions = total(({ load }) => load.subscriptions);
	const backlog = total(({ load }) => load.backlog);
	const lag = Math.max(...members.map(({ load }) => load.lag));
	const tiles = [
		["Messages saved", formatShare(saved, all), `${formatCount(saved)} of ${formatCount(all)}`],
		["Fidelity loss", ...describeLoss(members)],
		["Updates in", formatCount(members[0].rate("updates_in")), "a second, here"],
		["Messages out", formatCount(total(sendRate)), "a second"],
		["Subscriptions", formatCount(subscriptions), `at ${formatPlural(members.length, "node")}`],
		["Backlog", formatCount(backlog), `oldest ${formatDuration(lag)}`],
		["Links out, here", ...describeLinks(members[0])],
	];
	find("summary", HTMLElement).replaceChildren(
		...tiles.map(([title, figure, note]) =>
			html(
				"div",
				{ class: "card" },
				html("dt", {}, title),
				html("dd", { class: "figure" }, figure),
				html("dd", { class: "note" }, note),
			),
		),
	);
}

/** @param {Rated} member */
function drawRow(member) {
	const attributes = { "data-node": member.name, class: member.load.backlog ? "behind" : "" };
	return html("tr", attributes, ...COLUMNS.map(([, cell]) => html("td", {}, cell(member))));
}

/** @param {Rated[]} members */
export function showNodes(members) {
	const headings = COLUMNS.map(([title]) => html("th", { scope: "col" }, title));
	find("node-headings", HTMLElement).replaceChildren(html("tr", {}, ...headings));
	find("node-rows", HTMLElement).replaceChildren(...members.map(drawRow));
}

/** Turns counts that only rise into amounts a second. */
export class Rates {
	/** @type {{time: number, loads: Map<string, Load>}[]} */
	#samples = [];

	/** @param {Member[]} members */
	add(members) {
		const loads = new Map(members.map(({ name, load }) => [name, load]));
		const now = performance.now() / 1000;
		this.#samples = [...this.#samples, { time: now, loads }].slice(-SAMPLES);
		return members.map((member) => this.#rate(member, now));
	}

	/**
	 * @param {Member} member
	 * @param {number} now
	 * @returns {Rated}
	 */
	#rate(member, now) {
		const oldest = this.#samples.find(({ loads }) => loads.has(member.name));
		const before = oldest?.loads.get(member.name) ?? member.load;
		const seconds = now - (oldest?.time ?? now) || 1;
		// A node that restarts counts from zero again.
		const rate = (/** @type {Count} */ count) =>
			Math.max(0, member.load[count] - before[count]) / seconds;
		return { ...member, rate };
	}
}
