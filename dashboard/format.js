// Figures as the page shows them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const rough = new Intl.NumberFormat("en", {
	maximumSignificantDigits: 2,
	maximumFractionDigits: 3,
	roundingPriority: "lessPrecision",
});

/** @param {number} amount */
export function formatCount(amount) {
	return compact.format(Math.round(amount * 10) / 10);
}

/**
 * Rounds down, so that 100% means all.
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
	return whole > 0 ? `${Math.floor((1000 * part) / whole) / 10}%` : "–";
}

/**
 * An estimate, so two digits are plenty.
 * @param {number} percent
 */
export function formatLoss(percent) {
	return percent > 0 && percent < 0.001 ? "<0.001%" : `${rough.format(percent)}%`;
}

/**
 * In bits a second, as links are sold.
 * @param {number} bytesPerSecond
 */
export function formatRate(bytesPerSecond) {
	const units = ["bit/s", "kbit/s", "Mbit/s", "Gbit/s"];
	let amount = Math.round(bytesPerSecond * 8);
	for (; amount >= 999.5 && units.length > 1; units.shift()) amount /= 1000;
	return `${precise.format(amount)} ${units[0]}`;
}

/** @param {number} seconds */
export function formatDuration(seconds) {
	return seconds < 1 ? `${precise.format(seconds * 1000)} ms` : `${precise.format(seconds)} s`;
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function formatPlural(amount, noun) {
	return `${formatCount(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function formatAgo(seconds) {
	if (seconds < 60) return `${Math.max(0, Math.floor(seconds))} s ago`;
	if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
	if (seconds < 86400) return `${Math.floor(seconds / 3600)} h ago`;
	return `${formatPlural(Math.floor(seconds / 86400), "day")} ago`;
}

/**
 * @param {string[]} texts
 * @param {number} most how many to spell out
 */
export function formatList(texts, most) {
	const rest = texts.length - most;
	return texts.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
