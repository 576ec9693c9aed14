// One subscription of the chart, with what it has brought.

/** @import { Nearcast, Problem, Reading } from "./nearcast.js" */

import { Series } from "./chart.js";
import { radiusAround } from "./tolerance.js";

/** @param {string} item */
export function looksLikePattern(item) {
	return /^(?!=).*[*?]/.test(item);
}

/**
 * The node would take a name with * or ? for a pattern, so those characters are escaped.
 * @param {string} item
 */
function literal(item) {
	return looksLikePattern(item) ? item.replace(/[*?[\\]/g, "\\$&") : item;
}

export class Track {
	/** A series for each part of a tuple, or a single one for a number. */
	parts = [new Series()];
	/** @type {string | undefined} the exact digits of the latest value */
	text;
	/** How many values have followed the first; -1 until the first has come. */
	changes = -1;
	/** @type {Problem | undefined} */
	problem;
	stop = () => {};

	/**
	 * @param {Nearcast} client
	 * @param {string} item
	 * @param {string} tolerance
	 */
	follow(client, item, tolerance) {
		this.stop();
		this.problem = undefined;
		this.changes = -1;
		this.stop = client.subscribe(
			`${literal(item)}@${tolerance}`,
			(reading) => this.#add(reading, tolerance),
			(problem) => {
				this.problem = problem;
				if (problem.refused) this.#add({ value: NaN, text: "NaN" }, tolerance);
			},
		);
	}

	/**
	 * @param {Pick<Reading, "value" | "text">} reading
	 * @param {string} tolerance
	 */
	#add({ value, text }, tolerance) {
		const values = [value].flat();
		while (this.parts.length < values.length) this.parts.push(new Series());
		this.parts.forEach((series, index) => {
			const part = values[index] ?? NaN;
			series.add(performance.now(), part, radiusAround(tolerance, part));
		});
		this.text = text;
		// Changes may be missed while the value is NaN, so the count starts afresh after it.
		this.changes = text === "NaN" ? -1 : this.changes + 1;
		if (text !== "NaN") this.problem = undefined;
	}
}
