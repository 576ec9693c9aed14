// The overlay as a picture. Pointing at a node picks out its providers and its dependents.

/** @import { Link, Overlay, Peer } from "./status.js" */
/** @import { Place } from "./arrange.js" */

import { Arrangement, NODE_HEIGHT, spanningForest } from "./arrange.js";
import { find, measure, setText, svg, update } from "./dom.js";
import { formatList } from "./format.js";
import { shortenAll } from "./labels.js";
import { describeCargo, drawLinks } from "./links.js";
import { STATES, feedsOf } from "./status.js";

const MOST_LETTERS = 24;
const TEXT_LEFT = 24;
const TEXT_RIGHT = 11;
const MOST_NAMED_FEEDS = 6;
/** A larger overlay takes the whole width of the page. */
const MOST_NODES_BESIDE_EVENTS = 16;

/**
 * A standby hangs from its leader, whoever else feeds it.
 * @param {Link} a
 * @param {Link} b
 */
function busiestFirst(a, b) {
	return Number(b.isLog ?? false) - Number(a.isLog ?? false) || b.items - a.items;
}

/**
 * @param {Overlay} overlay
 * @param {string} name
 */
function describeFeeds(overlay, name) {
	const { providers, dependents } = feedsOf(overlay, name);
	const list = (/** @type {Link[]} */ links, /** @type {"from" | "to"} */ end) =>
		formatList(
			links.map((link) => `${link[end]} (${describeCargo(link)})`),
			MOST_NAMED_FEEDS,
		);
	const above = providers.length ? `is fed by ${list(providers, "from")}, and ` : "";
	const log = overlay.links.find(({ to, isLog }) => isLog && to === name);
	const role = log ? `stands by for ${log.from}, and ` : "";
	return `${name} ${role}${above}feeds ${list(dependents, "to") || "no other node"}.`;
}

/**
 * @param {Peer} peer
 * @param {string} label
 * @param {Place} place
 * @param {number} width
 */
function drawNode({ name, role, state, detail }, label, { x, y }, width) {
	const { grade, sign } = STATES[state];
	const facts = [name, role, state === "unknown" ? "" : state, detail].filter(Boolean);
	return svg(
		"g",
		{
			class: `node ${role} ${state} ${grade}`,
			"data-node": name,
			transform: `translate(${x},${y})`,
		},
		svg("title", {}, facts.join(" · ")),
		svg("rect", {
			y: -NODE_HEIGHT / 2,
			width,
			height: NODE_HEIGHT,
			rx: role === "repository" ? 12 : 5,
		}),
		svg("text", { class: "sign", x: 13, y: 4 }, sign),
		svg("text", { class: "name", x: TEXT_LEFT, y: 4 }, label),
	);
}

/**
 * Sources are roots even if they feed each other. Any other node hangs from its busiest link.
 * @param {Overlay} overlay whose links are sorted, the busiest first
 * @param {number} nodeWidth
 * @param {number} room
 */
function arrange({ peers, links }, nodeWidth, room) {
	const sources = new Set(peers.filter(({ role }) => role === "source").map(({ name }) => name));
	const linked = new Set([...sources, ...links.flatMap(({ from, to }) => [from, to])]);
	const names = peers.map(({ name }) => name);
	const { roots, branches } = spanningForest(
		names.filter((name) => linked.has(name)),
		links.filter(({ to }) => !sources.has(to)),
	);
	const loose = names.filter((name) => !linked.has(name));
	const arrangement = new Arrangement(roots, loose, { count: names.length, nodeWidth, room });
	return { arrangement, branches: new Set(branches.values()) };
}

export class Graph {
	#picture = find("graph", SVGElement);
	#frame = find("graph-frame", HTMLElement);
	/** @type {Overlay | undefined} */
	#overlay;
	#isOfOneItem = false;
	/** @type {string | undefined} */
	#pointedAt;

	constructor() {
		addEventListener("resize", () => this.#draw());
		addEventListener("pointerover", ({ target }) => {
			const node = target instanceof Element ? target.closest(".node") : null;
			const name = node?.getAttribute("data-node") ?? undefined;
			if (name === this.#pointedAt) return;
			this.#pointedAt = name;
			this.#draw();
		});
	}

	/**
	 * @param {Overlay} overlay
	 * @param {boolean} isOfOneItem which leaves out the nodes that do not carry it
	 */
	show({ self, peers, links }, isOfOneItem) {
		// A link's rate is of all that it carries, so it says nothing of one item.
		const shown = isOfOneItem
			? links.filter(({ items }) => items).map(({ from, to, items }) => ({ from, to, items }))
			: [...links];
		const ends = new Set([self, ...shown.flatMap(({ from, to }) => [from, to])]);
		this.#isOfOneItem = isOfOneItem;
		this.#overlay = {
			self,
			peers: peers.filter(({ name }) => ends.has(name) || !isOfOneItem),
			links: shown.sort(busiestFirst),
		};
		find("overlay", HTMLElement).classList.toggle("wide", peers.length > MOST_NODES_BESIDE_EVENTS);
		this.#draw();
	}

	#draw() {
		if (!this.#overlay) return;
		const { self, peers, links } = this.#overlay;
		const room = this.#frame.clientWidth;
		const labels = shortenAll(
			peers.map(({ name }) => name),
			MOST_LETTERS,
		);
		const nodeWidth = TEXT_LEFT + Math.max(...[...labels.values()].map(measure)) + TEXT_RIGHT;
		const { arrangement, branches } = arrange(this.#overlay, nodeWidth, room);
		const view = { self, pointedAt: this.#pointedAt, isOfOneItem: this.#isOfOneItem };

		this.#picture.setAttribute("width", `${arrangement.width}`);
		this.#picture.setAttribute("height", `${arrangement.height}`);
		update(this.#picture, [
			drawLinks(links, branches, arrangement, view),
			...peers.map((peer) =>
				drawNode(peer, labels.get(peer.name) ?? "", arrangement.placeOf(peer.name), nodeWidth),
			),
		]);
		setText("graph-caption", describeFeeds(this.#overlay, this.#pointedAt ?? self));
		this.#trimKey();
	}

	/** The key explains only what the picture has. */
	#trimKey() {
		for (const entry of find("key", HTMLElement).querySelectorAll("li"))
			entry.hidden = !this.#picture.querySelector(entry.dataset.explains ?? "");
	}
}
