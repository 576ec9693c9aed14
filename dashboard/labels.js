// Shortens long names so that those which differ still look different.

/** What is kept around the place where names differ: the word before it, and the rest of its own. */
const LEAD = /\p{L}{0,6}.?\p{N}{0,6}$/u;
const TRAIL = /^[\p{L}\p{N}]{0,6}/u;

/**
 * @param {string[]} letters
 * @param {number} most
 */
function keepEnds(letters, most) {
	if (letters.length <= most) return letters.join("");
	const head = Math.floor(most / 2);
	return [...letters.slice(0, head), "…", ...letters.slice(head + 1 - most)].join("");
}

/**
 * Drops what all the names start and end with.
 * @param {string[][]} names
 * @param {number} most
 */
function keepDifference(names, most) {
	const [first] = names;
	const differ = (/** @type {number} */ at) => names.some((name) => name.at(at) !== first.at(at));
	const sharedHead = [...first, ""].findIndex((_, at) => differ(at));
	const sharedTail = [...first, ""].findIndex((_, at) => differ(-1 - at));
	const head = first.slice(0, sharedHead).join("");
	const lead = head.match(LEAD)?.[0] ?? "";

	return names.map((name) => {
		const end = Math.max(sharedHead, name.length - sharedTail);
		const tail = name.slice(end).join("");
		const trail = tail.match(TRAIL)?.[0] ?? "";
		const middle = keepEnds([...lead, ...name.slice(sharedHead, end), ...trail], most - 2);
		return `${lead === head ? "" : "…"}${middle}${trail === tail ? "" : "…"}`;
	});
}

/**
 * @param {string[]} names all different
 * @param {number} most letters in a label
 * @returns {Map<string, string>} the label of each name
 */
export function shortenAll(names, most) {
	const labels = new Map();
	const taken = new Set();

	for (const [label, alike] of Map.groupBy(names, (name) => keepEnds([...name], most))) {
		const spelt = alike.map((name) => [...name]);
		(alike.length > 1 ? keepDifference(spelt, most) : [label]).forEach((short, index) => {
			let unique = short;
			for (let count = 2; taken.has(unique); count++) unique = `${short} (${count})`;
			taken.add(unique);
			labels.set(alike[index], unique);
		});
	}
	return labels;
}
