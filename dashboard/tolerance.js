// The tolerance of the watched copy: a box to type it in, and a slider.

import { find } from "./dom.js";

const FIRST_TOLERANCE = "0.1%";
const DRAG_PAUSE_MS = 120;
const STOPS_IN_A_DECADE = [1, 1.5, 2, 3, 5, 7];

/**
 * The slider's stops: 0, and then six decades that end at about the size of the value.
 * @param {number} size
 */
function stopsUpTo(size) {
	const top = Math.round(Math.log10(size));
	const decades = [6, 5, 4, 3, 2, 1].map((below) => top - below);
	return [0, ...decades.flatMap((power) => STOPS_IN_A_DECADE.map((at) => +`${at}e${power}`))];
}

/**
 * @param {string} tolerance such as "0.05", "0.1%" or "all"
 * @param {number} value
 */
export function radiusAround(tolerance, value) {
	return (parseFloat(tolerance) || 0) * (tolerance.endsWith("%") ? Math.abs(value) / 100 : 1);
}

export class ToleranceControl {
	#slider = find("slider", HTMLInputElement);
	#box = find("tolerance", HTMLInputElement);
	#stops = stopsUpTo(1);
	/** The tolerance that was last entered. The box may hold one that is half typed. */
	text = "";

	/** @param {() => void} onChange */
	constructor(onChange) {
		let timer = 0;
		this.set("");
		this.#slider.max = `${this.#stops.length - 1}`;
		this.#box.addEventListener("change", () => {
			this.set(this.#box.value.trim());
			onChange();
		});
		this.#slider.addEventListener("input", () => {
			this.set(`${this.#stops[this.#slider.valueAsNumber]}`);
			clearTimeout(timer);
			timer = setTimeout(onChange, DRAG_PAUSE_MS);
		});
	}

	/** @param {string} text or "" for the default */
	set(text) {
		this.#box.value = this.text = text || FIRST_TOLERANCE;
	}

	/**
	 * Gives the slider a range that suits the values, but not while it is being dragged.
	 * @param {number} size of the largest value in view, above 0
	 */
	fit(size) {
		if (this.#slider.matches(":active")) return;
		const radius = radiusAround(this.text, size);
		this.#stops = stopsUpTo(size);
		this.#slider.valueAsNumber = Math.max(
			0,
			this.#stops.findLastIndex((stop) => stop <= radius),
		);
		this.#slider.ariaValueText = this.text;
	}
}
