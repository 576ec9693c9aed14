// The chart's axis of values.

/** A double has under 16 digits, so a narrower axis could not be divided. */
const LEAST_SPAN = 1e-13;
const MOST_TICKS = 7;

/**
 * The ends of an axis that holds both values, with some room to spare.
 * @param {number} low
 * @param {number} high
 */
export function widen(low, high) {
	const size = Math.max(-low, high);
	const room = high > low ? Math.max((high - low) * 0.08, size * LEAST_SPAN) : size / 1000 || 1;
	return [low - room, high + room];
}

/**
 * Round values between the two. Labels have as many digits as it takes to tell them apart.
 * @param {number} low
 * @param {number} high
 */
export function ticks(low, high) {
	const exponent = Math.floor(Math.log10((high - low) / 3));
	const gaps = [1, 2, 5].map((digit) => digit * 10 ** exponent);
	const gap = gaps.find((size) => (high - low) / size <= MOST_TICKS) ?? gaps[2];
	const magnitude = Math.floor(Math.log10(Math.max(-low, high)));
	const isPlain = magnitude >= -5 && exponent < 6 && magnitude < 15;
	const label = (/** @type {number} */ value) =>
		isPlain ? value.toFixed(Math.max(0, -exponent)) : value.toExponential(magnitude - exponent);

	return Array.from({ length: MOST_TICKS + 1 }, (_, index) => (Math.ceil(low / gap) + index) * gap)
		.filter((value) => value <= high)
		.map((value) => ({ value, label: value || isPlain ? label(value) : "0" }));
}
