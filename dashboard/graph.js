// The overlay as a picture. Pointing at a node picks out its providers and its dependents.

import { arrange } from "./arrange.js";
import { find, setText, svg } from "./dom.js";
import { formatPlural } from "./format.js";

const HEIGHT = 330;
const LETTER_WIDTH = 6.6;
const NAME_DROP = 23;

/**
 * @typedef {import("./api.js").Member} Member
 * @typedef {import("./arrange.js").Place} Place
 */

/**
 * A link that leaves downward starts below the node's name.
 * @param {Place} place
 * @param {Place} other
 */
function edgeToward({ y, isNamed }, other) {
	return isNamed && other.y > y ? y + NAME_DROP + 5 : y;
}

/**
 * @param {Place} from
 * @param {Place} to
 */
function curve(from, to) {
	if (Math.abs(from.y - to.y) < 1) {
		const rise = Math.min(36, 10 + Math.abs(to.x - from.x) / 6);
		return `M${from.x},${from.y}Q${(from.x + to.x) / 2},${to.y - rise} ${to.x},${to.y}`;
	}
	const [start, end] = [edgeToward(from, to), edgeToward(to, from)];
	const middle = (start + end) / 2;
	return `M${from.x},${start}C${from.x},${middle} ${to.x},${middle} ${to.x},${end}`;
}

/**
 * Keeps the end of a name, which is where addresses and numbered names differ.
 * @param {string} name
 * @param {number} room
 */
function shorten(name, room) {
	const letters = [...name];
	const most = Math.floor(room / LETTER_WIDTH) - 1;
	return letters.length > most ? `…${letters.slice(1 - most).join("")}` : name;
}

/**
 * @param {Member} member
 * @param {Place} place
 */
function drawNode({ name, role, load }, { x, y, room, isNamed }) {
	const kind = `node ${role === "source" ? "root" : ""} ${load.backlog ? "behind" : ""}`;
	return svg(
		"g",
		{ class: kind, "data-node": name, transform: `translate(${x},${y})` },
		svg("circle", { r: isNamed ? 9 : 6.5 }),
		isNamed ? svg("text", { y: NAME_DROP }, shorten(name, room)) : "",
	);
}

export class Graph {
	#picture = find("graph", SVGElement);
	/** @type {Member[]} */
	#members = [];
	/** @type {string | undefined} */
	#pointedAt;

	constructor() {
		addEventListener("resize", () => this.show(this.#members));
		addEventListener("pointerover", ({ target }) => {
			const node = target instanceof Element ? target.closest("[data-node]") : null;
			const name = node?.getAttribute("data-node") ?? undefined;
			if (name === this.#pointedAt) return;
			this.#pointedAt = name;
			this.show(this.#members);
		});
	}

	/** @param {Member[]} members */
	show(members) {
		this.#members = members;
		const width = this.#picture.clientWidth;
		const { places, bands, height } = arrange(members, width, HEIGHT + members.length);
		const links = members.flatMap(({ name, dependents }) =>
			dependents.flatMap((dependent) => {
				const [from, to] = [places.get(name), places.get(dependent)];
				const isPicked = name === this.#pointedAt || dependent === this.#pointedAt;
				return from && to ? [{ path: curve(from, to), isPicked }] : [];
			}),
		);
		// The more links there are, the fainter each is, so that the nodes stay in view.
		const opacity = Math.min(0.7, 4.5 / Math.sqrt(links.length));
		const pathOf = (/** @type {typeof links} */ some) => some.map(({ path }) => path).join("");

		this.#picture.setAttribute("height", `${height}`);
		this.#picture.replaceChildren(
			...bands.flatMap(({ level, top, height }) => [
				svg("rect", { class: "level", y: top + 1, width, height: height - 2, rx: 6 }),
				svg("text", { x: 15, y: top + height / 2 + 4 }, `${level}`),
			]),
			svg("path", { class: "links", opacity, d: pathOf(links) }),
			svg("path", { class: "links picked", d: pathOf(links.filter((l) => l.isPicked)) }),
			...members.flatMap((member) => {
				const place = places.get(member.name);
				return place ? [drawNode(member, place)] : [];
			}),
		);
		setText("graph-caption", this.#caption());
	}

	#caption() {
		const member = this.#members.find(({ name }) => name === this.#pointedAt);
		if (!member) return "A row for each level. An amber node has a backlog.";
		const providers = this.#members.filter(({ dependents }) => dependents.includes(member.name));
		const above = formatPlural(providers.length, "provider");
		const below = formatPlural(member.dependents.length, "dependent");
		return `${member.name}: ${above}, ${below}, backlog ${member.load.backlog}`;
	}
}
