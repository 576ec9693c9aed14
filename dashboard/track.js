// One subscription of the chart, with what it has brought.

/** @import { Nearcast, Problem, Reading } from "./nearcast.js" */

import { Series } from "./chart.js";
import { radiusAround } from "./tolerance.js";

/**
 * A name with * or ? would be taken for a pattern, so it goes as one that matches only itself.
 * @param {string} item
 */
function literal(item) {
	return /^(?!=).*[*?]/.test(item) ? item.replace(/[*?[\\]/g, "\\$&") : item;
}

export class Track {
	/** One for each part of a tuple. */
	parts = [new Series()];
	/** @type {string | undefined} the exact digits of the latest value */
	text;
	/** Since the last first value, which is no change. */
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
		// NaN may be the client's own word for silence, so the count starts afresh after it.
		this.changes = text === "NaN" ? -1 : this.changes + 1;
		if (text !== "NaN") this.problem = undefined;
	}
}
