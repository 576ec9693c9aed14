// What /status says, and the overlay that follows from it.

/**
 * @typedef {object} Counts
 * @property {number} updates_in
 * @property {number} updates_out
 * @property {number} deliveries
 * @property {number} filtered
 * @property {number} bytes_in
 * @property {number} bytes_out
 *
 * @typedef {object} Gauges
 * @property {number} lag
 * @property {number} backlog
 * @property {number} subscriptions
 * @property {number} nan_subscriptions
 * @property {number} fidelity_loss_percent
 * @property {number} [link_use_percent]
 * @property {number} [uplink] in bytes a second
 * @property {number} [slowest_link]
 *
 * @typedef {{state: "ok" | "degraded" | "down", reasons: {kind: string, text: string}[]}} Health
 *
 * @typedef {object} Member
 * @property {string} name
 * @property {string} listen
 * @property {string} role
 * @property {Health} health
 * @property {Counts & Gauges} load
 * @property {Counts} [rates] a second
 *
 * @typedef {object} Source
 * @property {string} name
 * @property {string} address
 * @property {string[]} owns
 * @property {boolean} away
 * @property {string[]} [standbys]
 *
 * @typedef {object} Link
 * @property {string} from
 * @property {string} to
 * @property {number} items
 * @property {number} [bytes_per_second]
 * @property {number} [capacity]
 * @property {boolean} [isLog] whether it carries a leader's log to a standby
 *
 * @typedef {object} Status
 * @property {number} now
 * @property {string} role
 * @property {string} name
 * @property {string} source
 * @property {string} [owner] of the item that was asked about
 * @property {Health} health
 * @property {Source[]} sources
 * @property {Member[]} nodes of which the first is the node that answers
 * @property {Link[]} links
 * @property {{name: string, state: "lost" | "silent" | "left", since: number}[]} departed
 * @property {{time: number, kind: string, text: string}[]} events
 *
 * @typedef {"ok" | "degraded" | "down" | "away" | "lost" | "silent" | "left" | "unknown"} State
 * @typedef {{name: string, role: string, state: State, detail: string, member?: Member}} Peer
 * @typedef {{self: string, peers: Peer[], links: Link[]}} Overlay
 */

import { formatAgo } from "./format.js";

const byName = new Intl.Collator("en", { numeric: true }).compare;

/**
 * How each state is shown: as a grade, which gives its colour, and with a sign for those who see no colour.
 * @type {Record<State, {grade: "good" | "warning" | "danger" | "quiet", sign: string}>}
 */
export const STATES = {
	ok: { grade: "good", sign: "●" },
	degraded: { grade: "warning", sign: "▲" },
	down: { grade: "danger", sign: "✕" },
	away: { grade: "danger", sign: "✕" },
	lost: { grade: "danger", sign: "✕" },
	silent: { grade: "danger", sign: "✕" },
	left: { grade: "quiet", sign: "–" },
	unknown: { grade: "quiet", sign: "○" },
};

/** @param {Peer} peer */
export function isTroubled({ state }) {
	return ["warning", "danger"].includes(STATES[state].grade);
}

/**
 * Merges the links that two nodes have in several overlays, and adds a link to each standby.
 * @param {Status} status
 * @returns {Link[]}
 */
function gatherLinks({ links, sources }) {
	const logs = sources.flatMap(({ name, standbys = [] }) =>
		standbys.map((address) => ({ from: name, to: `${name}@${address}`, items: 0, isLog: true })),
	);
	const pairs = Map.groupBy([...links, ...logs], ({ from, to }) => `${from}\n${to}`);
	return [...pairs.values()].map((alike) => ({
		...Object.assign({}, ...alike),
		items: alike.reduce((sum, { items }) => sum + items, 0),
	}));
}

/**
 * Every node that the status mentions. Facts from a later list replace those from an earlier one.
 * @param {Status} status
 * @param {Link[]} links
 */
function gatherPeers({ now, nodes, departed, sources }, links) {
	/** @type {Map<string, Peer>} */
	const peers = new Map();
	const note = (/** @type {string} */ name, /** @type {Partial<Peer>} */ facts = {}) => {
		const known = peers.get(name) ?? { name, role: "repository", state: "unknown", detail: "" };
		peers.set(name, { ...known, ...facts });
	};

	for (const { from, to, isLog } of links) {
		note(from);
		note(to, isLog ? { role: "standby" } : {});
	}
	for (const member of nodes) {
		const detail = member.health.reasons.map(({ text }) => text).join("; ");
		note(member.name, { role: member.role, state: member.health.state, detail, member });
	}
	for (const { name, state, since } of departed)
		note(name, { state, detail: formatAgo(now - since) });
	for (const { name, away } of sources)
		note(
			name,
			away && name !== nodes[0].name ? { role: "source", state: "away" } : { role: "source" },
		);
	return [...peers.values()];
}

/**
 * @param {Status} status
 * @returns {Overlay} with the answering node first
 */
export function overlayOf(status) {
	const self = status.nodes[0].name;
	const links = gatherLinks(status);
	const peers = gatherPeers(status, links);
	peers.sort((a, b) => +(b.name === self) - +(a.name === self) || byName(a.name, b.name));
	return { self, peers, links };
}

/**
 * An idle link feeds nobody, so it is left out.
 * @param {Overlay} overlay
 * @param {string} name
 */
export function feedsOf({ links }, name) {
	return {
		providers: links.filter(({ to, items }) => items && to === name),
		dependents: links.filter(({ from, items }) => items && from === name),
	};
}
