// The page's address holds what is being watched, so that a reload or a shared link shows the same.

/** @typedef {{item: string, tolerance: string, links: string}} View */

/** @returns {View} in which anything that the address leaves out is "" */
export function readAddress() {
	const {
		item = "",
		tolerance = "",
		links = "",
	} = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
	return { item, tolerance, links };
}

/** @param {View} view */
export function writeAddress(view) {
	const given = Object.entries(view).filter(([, text]) => text);
	history.replaceState(null, "", `#${new URLSearchParams(given)}`);
}
