// Draws the last half minute of a source and of a copy, with the copy's band.

import { ticks, widen } from "./axis.js";
import { measure, svg } from "./dom.js";

const WINDOW_MS = 30000;
/** Readings closer than this share a point, which bounds the work however fast they come. */
const RESOLUTION_MS = 25;
const MARGIN = { top: 10, bottom: 24 };
const LEAST_AXIS_WIDTH = 48;

/**
 * @typedef {object} Point
 * @property {number} time of arrival
 * @property {number} value which holds until the next point, or NaN
 * @property {number} low the least of the values that share the point
 * @property {number} high the greatest
 * @property {number} radius of the band around the value
 *
 * @typedef {Point & {end: number}} Step
 * @typedef {(amount: number) => number} Scale
 */

export class Series {
	/** @type {Point[]} */
	#points = [];

	/**
	 * @param {number} time
	 * @param {number} value
	 * @param {number} radius
	 */
	add(time, value, radius) {
		const last = this.#points.at(-1);
		if (last && time - last.time < RESOLUTION_MS && !isNaN(last.value + value)) {
			const [low, high] = [Math.min(last.low, value), Math.max(last.high, value)];
			Object.assign(last, { value, radius, low, high });
		} else {
			this.#points.push({ time, value, radius, low: value, high: value });
		}
		while (this.#points[1]?.time < time - WINDOW_MS) this.#points.shift();
	}

	/** The size of the largest value in view. */
	get size() {
		return Math.max(0, ...this.steps(performance.now()).map(({ value }) => Math.abs(value) || 0));
	}

	/**
	 * @param {number} now
	 * @returns {Step[]}
	 */
	steps(now) {
		const start = now - WINDOW_MS;
		return this.#points
			.map((point, index) => ({
				...point,
				time: Math.max(point.time, start),
				end: this.#points[index + 1]?.time ?? now,
			}))
			.filter(({ end }) => end > start);
	}
}

/**
 * The values that the vertical axis spans, or NaN if there is nothing to draw.
 * @param {Step[]} steps
 */
function extent(steps) {
	const known = steps.filter(({ value }) => !isNaN(value));
	const low = Math.min(...known.map((step) => step.low - step.radius));
	const high = Math.max(...known.map((step) => step.high + step.radius));
	return isFinite(high - low) ? widen(low, high) : [NaN, NaN];
}

/**
 * @param {Step[]} steps
 * @param {Scale} x
 * @param {Scale} y
 */
function linePath(steps, x, y) {
	const pieces = steps.map(({ time, end, value, low, high }, index) => {
		if (isNaN(value)) return "";
		const start = isNaN(steps[index - 1]?.value) ? `M${x(time)},${y(value)}` : "";
		return `${start}V${y(low)}V${y(high)}V${y(value)}H${x(end)}`;
	});
	return pieces.join("");
}

/**
 * @param {Step[]} steps
 * @param {Scale} x
 * @param {(step: Step) => number[]} edges the top and bottom of a step's box
 */
function boxesPath(steps, x, edges) {
	const boxes = steps.map((step) => {
		const [top, bottom] = edges(step);
		return `M${x(step.time)},${top}H${x(step.end)}V${bottom}H${x(step.time)}Z`;
	});
	return boxes.join("");
}

/**
 * @param {number} right
 * @param {number} bottom
 */
function timeLabels(right, bottom) {
	return [0, 1, 2, 3].map((third) => {
		const anchor = ["end", "middle", "middle", "start"][third];
		const place = { x: right * (1 - third / 3), y: bottom + 18, "text-anchor": anchor };
		return svg("text", place, third ? `−${(third * WINDOW_MS) / 3000} s` : "now");
	});
}

/**
 * @param {SVGElement} chart
 * @param {Series[]} source with a series for each part of a tuple
 * @param {Series[]} copy
 */
export function drawChart(chart, source, copy) {
	const now = performance.now();
	const [sourceParts, copyParts] = [source, copy].map((all) => all.map((part) => part.steps(now)));
	const [low, high] = extent([...sourceParts, ...copyParts].flat());
	const marks = ticks(low, high);
	const axisWidth = Math.max(LEAST_AXIS_WIDTH, ...marks.map(({ label }) => measure(label) + 8));
	const right = chart.clientWidth - axisWidth;
	const bottom = chart.clientHeight - MARGIN.bottom;
	/** @type {Scale} */
	const x = (time) => right * (1 - (now - time) / WINDOW_MS);
	/** @type {Scale} */
	const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - MARGIN.top);
	const drawable = (/** @type {Step[][]} */ parts) => (marks.length ? parts : []);
	const lines = (/** @type {Step[][]} */ parts) =>
		drawable(parts)
			.map((steps) => linePath(steps, x, y))
			.join("");
	const held = drawable(copyParts)
		.flat()
		.filter(({ value }) => !isNaN(value));
	const gaps = copyParts[0].filter(({ value }) => isNaN(value));
	const band = boxesPath(held, x, ({ value, radius }) => [y(value + radius), y(value - radius)]);

	chart.replaceChildren(
		...marks.flatMap(({ value, label }) => [
			svg("path", { class: "grid", d: `M0,${y(value)}H${right}` }),
			svg("text", { class: "tick", x: right + 8, y: y(value) + 4 }, label),
		]),
		...timeLabels(right, bottom),
		svg("path", { class: "gap", d: boxesPath(gaps, x, () => [MARGIN.top, bottom]) }),
		svg("path", { class: "band", d: band }),
		svg("path", { class: "source", d: lines(sourceParts) }),
		svg("path", { class: "copy", d: lines(copyParts) }),
	);
}
