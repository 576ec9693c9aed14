// Places the nodes of an overlay as trees that grow to the right, and routes their links.
// Leaves share rows, so that a hundred nodes fit on a screen. Where the levels do not fit side by
// side, each node goes under its provider and a little to the right, as in an outline.

export const NODE_HEIGHT = 24;
const ROW_HEIGHT = 36;
const ROOMY_ROW_HEIGHT = 48;
const FEW_NODES = 16;
/** Between nodes, there is room for a link's bend and its label. */
const GAP = 44;
const WIDEST_GAP = 170;
const INDENT = { least: 20, most: 48 };
const BEND = 6;
const EDGE = 2;
/** A curve that turns back swings out to the right of the nodes, by up to this. */
const SWING = 40;

/**
 * @typedef {{from: string, to: string}} Link
 * @typedef {{name: string, children: Tree[]}} Tree
 * @typedef {{x: number, y: number, isBehind: boolean}} Place of the middle of a node's left edge,
 * and whether another leaf stands between the node and its provider
 */

/**
 * Each item has its own tree, so a node may have many providers. This picks one for each node, by
 * Prim's algorithm: the earliest link that leads out of the trees so far is added next.
 * @template {Link} L
 * @param {string[]} names with those that should be roots first
 * @param {L[]} links with those that should be branches first
 */
export function spanningForest(names, links) {
	const trees = new Map(names.map((name) => [name, /** @type {Tree} */ ({ name, children: [] })]));
	const fed = new Set(links.map(({ to }) => to));
	const roots = names.filter((name) => !fed.has(name));
	const reached = new Set(roots);
	/** @type {Map<string, L>} */
	const branches = new Map();

	while (reached.size < trees.size) {
		const link = links.find(({ from, to }) => reached.has(from) && !reached.has(to));
		const name = link?.to ?? names.find((each) => !reached.has(each)) ?? "";
		if (link) branches.set(name, link);
		else roots.unshift(name);
		reached.add(name);
	}
	for (const [name, tree] of trees) trees.get(branches.get(name)?.from ?? "")?.children.push(tree);
	return { roots: roots.flatMap((name) => trees.get(name) ?? []), branches };
}

/**
 * @param {Tree[]} trees
 * @returns {number}
 */
function countLevels(trees) {
	return trees.length && 1 + countLevels(trees.flatMap(({ children }) => children));
}

export class Arrangement {
	/** @type {Map<string, Place>} */
	#places = new Map();
	height = EDGE;
	#room;
	#nodeWidth;
	#rowHeight;
	#isOutline;
	#step;

	/**
	 * @param {Tree[]} roots
	 * @param {string[]} loose nodes with no link, which go at the bottom
	 * @param {{count: number, nodeWidth: number, room: number}} sizes
	 */
	constructor(roots, loose, { count, nodeWidth, room }) {
		const step = (room - EDGE - SWING - nodeWidth) / Math.max(1, countLevels(roots) - 1);
		const isFew = count <= FEW_NODES;
		this.#room = room - SWING;
		this.#nodeWidth = nodeWidth;
		this.#isOutline = step < nodeWidth + GAP;
		this.#rowHeight = isFew && !this.#isOutline ? ROOMY_ROW_HEIGHT : ROW_HEIGHT;
		this.#step = this.#isOutline
			? Math.max(INDENT.least, Math.min(step, INDENT.most))
			: Math.min(step, nodeWidth + (isFew ? WIDEST_GAP : GAP));
		for (const root of roots) this.#placeTree(root, EDGE, isFew);
		this.#placeLeaves(loose, EDGE, false);
	}

	/** A very deep tree may be wider than its room. */
	get width() {
		return Math.max(0, ...[...this.#places.values()].map(({ x }) => x)) + this.#nodeWidth + SWING;
	}

	/** @param {string} name */
	placeOf(name) {
		return /** @type {Place} */ (this.#places.get(name));
	}

	#addRow() {
		this.height += this.#rowHeight;
		return this.height - this.#rowHeight / 2;
	}

	/**
	 * @param {string[]} names
	 * @param {number} left
	 * @param {boolean} isSpread whether each has a row to itself
	 */
	#placeLeaves(names, left, isSpread) {
		const pitch = this.#nodeWidth + GAP;
		const columns = isSpread ? 1 : Math.max(1, Math.floor((this.#room - left + GAP) / pitch));
		let y = 0;

		return names.map((name, index) => {
			const column = index % columns;
			if (!column) y = this.#addRow();
			this.#places.set(name, { x: left + column * pitch, y, isBehind: column > 0 });
			return y;
		});
	}

	/**
	 * @param {Tree} tree
	 * @param {number} x
	 * @param {boolean} isSpread
	 * @returns {number} the height of its root
	 */
	#placeTree({ name, children }, x, isSpread) {
		const ownRow = this.#isOutline || !children.length ? this.#addRow() : undefined;
		const leaves = children.filter((child) => !child.children.length).map((leaf) => leaf.name);
		const relays = children.filter((child) => child.children.length);
		const rows = [
			...this.#placeLeaves(leaves, x + this.#step, isSpread),
			...relays.map((relay) => this.#placeTree(relay, x + this.#step, isSpread)),
		];
		const y = ownRow ?? (rows[0] + rows[rows.length - 1]) / 2;
		this.#places.set(name, { x, y, isBehind: false });
		return y;
	}

	/**
	 * A branch runs down a spine and along the row, and passes above any leaves that are in the way.
	 * @param {Place} from
	 * @param {Place} to
	 */
	routeBranch(from, to) {
		const right = from.x + this.#nodeWidth;
		const spine = this.#isOutline
			? from.x + 10
			: right + Math.max(10, (this.#step - this.#nodeWidth) / 5);
		const lane = to.isBehind ? to.y - this.#rowHeight / 2 : to.y;
		const drop = to.x - GAP + 12;
		const path = roundCorners([
			[this.#isOutline ? spine : right, from.y],
			[spine, from.y],
			[spine, lane],
			...(to.isBehind
				? [
						[drop, lane],
						[drop, to.y],
					]
				: []),
			[to.x, to.y],
		]);
		return { path, label: { x: to.x - 4, y: to.y - 5 } };
	}

	/**
	 * A link that is no branch is a curve with an arrow, so that it cannot be taken for one.
	 * @param {Place} from
	 * @param {Place} to
	 */
	routeAcross(from, to) {
		const start = from.x + this.#nodeWidth;
		const isAhead = to.x > start;
		const end = isAhead ? to.x : to.x + this.#nodeWidth;
		// Two nodes may feed each other, so the way up swings less than the way down.
		const swing = Math.max(start, end) + (to.y > from.y ? SWING : SWING / 2);
		const turn = isAhead ? (start + end) / 2 : swing;
		const barb = end + (isAhead ? -6 : 6);
		// The arrow keeps clear of the node's branches and their labels.
		const y = to.y + (isAhead || from.y > to.y ? 7 : -7);
		const arrow = `M${barb},${y - 4}L${end},${y}L${barb},${y + 4}`;
		return {
			path: `M${start},${from.y}C${turn},${from.y} ${turn},${y} ${end},${y}${arrow}`,
			label: { x: (start + end + 6 * turn) / 8, y: (from.y + to.y) / 2 + 4 },
		};
	}
}

/** @param {number[][]} points of a line that runs only across and down */
function roundCorners(points) {
	const toward = (/** @type {number[]} */ corner, /** @type {number[]} */ other) =>
		corner.map((at, axis) => at + Math.max(-BEND, Math.min(BEND, (other[axis] - at) / 2)));
	const bends = points
		.slice(1, -1)
		.map((at, index) => `L${toward(at, points[index])}Q${at} ${toward(at, points[index + 2])}`);
	return `M${points[0]}${bends.join("")}L${points.at(-1)}`;
}
