// The links in the picture of the overlay.

/** @import { Arrangement } from "./arrange.js" */
/** @import { Link } from "./status.js" */

import { svg } from "./dom.js";
import { formatCount, formatPlural, formatRate } from "./format.js";

/** More curves than this would hide the tree, and are drawn only for the node pointed at. */
const MOST_CURVES = 4;
const FULL = 0.8;
const KINDS = ["idle", "log", "feeding", "full"];

/** @param {Link} link */
function kindOf({ items, isLog, bytes_per_second = 0, capacity = Infinity }) {
	if (isLog) return "log";
	if (bytes_per_second > FULL * capacity) return "full";
	return items ? "feeding" : "idle";
}

/** @param {Link} link */
export function describeCargo({ items, bytes_per_second, capacity }) {
	const limit = capacity ? ` of ${formatRate(capacity)}` : "";
	const rate = bytes_per_second ? ` at ${formatRate(bytes_per_second)}${limit}` : "";
	return formatPlural(items, "item") + rate;
}

/**
 * @param {Link} link
 * @param {string} classes
 * @param {{path: string, label: {x: number, y: number}}} route
 * @param {number} thickness
 * @param {string} text
 */
function drawLink(link, classes, { path, label }, thickness, text) {
	const cargo = link.isLog ? "its log" : describeCargo(link);
	return svg(
		"g",
		{ class: `link ${kindOf(link)} ${classes}` },
		svg("title", {}, `${link.from} → ${link.to}: ${cargo}`),
		svg("path", { d: path, "stroke-width": thickness }),
		svg("text", label, text),
	);
}

/**
 * @param {Link[]} links the busiest first
 * @param {Set<Link>} branches those that the nodes hang from; the rest are curves
 * @param {Arrangement} arrangement
 * @param {{self: string, pointedAt?: string, isOfOneItem: boolean}} view
 */
export function drawLinks(links, branches, arrangement, { self, pointedAt, isOfOneItem }) {
	const isPicked = (/** @type {Link} */ { from, to }) => from === pointedAt || to === pointedAt;
	const curves = links.filter((link) => link.items && !branches.has(link) && link.to !== self);
	const hidden = new Set(curves.length > MOST_CURVES ? curves : []);
	const fedUnseen = new Set([...hidden].map(({ to }) => to));
	const most = Math.max(1, ...links.map(({ items }) => items));
	// Branches share their spines, so what matters most is drawn last.
	const rank = (/** @type {Link} */ link) =>
		isPicked(link) ? KINDS.length : KINDS.indexOf(kindOf(link));
	const shown = links
		.filter((link) => branches.has(link) || isPicked(link) || (link.items && !hidden.has(link)))
		.reverse()
		.sort((a, b) => rank(a) - rank(b));

	const drawn = shown.map((link) => {
		const [from, to] = [arrangement.placeOf(link.from), arrangement.placeOf(link.to)];
		const isBranch = branches.has(link);
		const hasMore = isBranch && fedUnseen.has(link.to);
		const classes = [isBranch ? "branch" : "curve", isPicked(link) && "picked", hasMore && "more"];
		const route = isBranch ? arrangement.routeBranch(from, to) : arrangement.routeAcross(from, to);
		const count = link.items && !isOfOneItem ? formatCount(link.items) : "";
		const thickness = isOfOneItem ? 2 : 1.25 + (2 * link.items) / most;
		return drawLink(
			link,
			classes.filter(Boolean).join(" "),
			route,
			thickness,
			hasMore ? `${count}+` : count,
		);
	});
	return svg("g", {}, ...drawn);
}
