// Follows one item through two real subscriptions: every change, and a copy within a tolerance.

/** @import { Nearcast } from "./nearcast.js" */

import { drawChart } from "./chart.js";
import { find, setText } from "./dom.js";
import { formatCount, formatList, formatShare } from "./format.js";
import { ToleranceControl } from "./tolerance.js";
import { Track, looksLikePattern } from "./track.js";

const FRAME_MS = 80;
const MOST_NAMES = 8;

/**
 * @param {string} id
 * @param {Track} track
 */
function showValue(id, { text }) {
	setText(id, text ?? "–");
	find(id, HTMLElement).classList.toggle("stale", text === "NaN");
}

export class Watch {
	#client;
	#control;
	#source = new Track();
	#copy = new Track();
	item = "";

	/**
	 * @param {Nearcast} client
	 * @param {() => void} onTolerance is told when a person has changed the tolerance
	 */
	constructor(client, onTolerance) {
		this.#client = client;
		this.#control = new ToleranceControl(() => {
			if (this.item) this.#followCopy();
			onTolerance();
		});
		setInterval(() => document.hidden || this.#draw(), FRAME_MS);
	}

	get tolerance() {
		return this.#control.text;
	}

	/**
	 * @param {string} item
	 * @param {string} tolerance or "" to keep the present one
	 */
	follow(item, tolerance) {
		if (tolerance) this.#control.set(tolerance);
		if (item !== this.item || this.#source.problem?.refused) {
			for (const track of [this.#source, this.#copy]) track.stop();
			[this.item, this.#source, this.#copy] = [item, new Track(), new Track()];
			this.#source.follow(this.#client, item, "0");
		}
		this.#followCopy();
		setText("watched", item);
		this.#draw();
	}

	/** The source's subscription stays open, as an expression's windows restart without a reader. */
	#followCopy() {
		this.#source.changes = Math.min(this.#source.changes, 0);
		this.#copy.follow(this.#client, this.item, this.tolerance);
	}

	#remark() {
		const problem = this.#source.problem ?? this.#copy.problem;
		const unknown = problem?.unknown.map((name) => `“${name}”`);
		if (unknown?.length)
			return `Nobody has published ${formatList(unknown, MOST_NAMES)}. Check the spelling and the letter case.`;
		if (problem || !this.item) return problem?.message ?? "";
		if (this.#copy.text === undefined)
			return looksLikePattern(this.item)
				? `The chart cannot follow a pattern. Search for part of a name, or try =avg("${this.item}").`
				: "Waiting for a first value.";
		return this.#copy.text === "NaN" ? "No value can be vouched for at the moment." : "";
	}

	#draw() {
		const [sent, all] = [this.#copy.changes, this.#source.changes];
		const tally = `${formatCount(sent)} of ${formatCount(all)}`;
		const saved = formatShare(Math.max(0, all - sent), all);
		showValue("source-value", this.#source);
		showValue("copy-value", this.#copy);
		setText("sent", all > 0 && sent >= 0 ? `${tally} · ${saved} saved` : "–");
		setText("watch-problem", this.#remark());
		this.#control.fit(Math.max(...this.#source.parts.map((series) => series.size)) || 1);
		drawChart(find("chart", SVGElement), this.#source.parts, this.#copy.parts);
	}
}
