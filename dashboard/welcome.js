// Tells a newcomer how to give an empty source its first value.

/** @import { Status } from "./status.js" */

import { setText } from "./dom.js";

/**
 * The commands are pasted into a shell, where a prefix must stay one word.
 * @param {string} word
 */
function quote(word) {
	return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {Status} status */
export function showWelcome({ name, sources, nodes: [{ listen }] }) {
	const item = `${sources.find((source) => source.name === name)?.owns[0] ?? ""}temperature`;
	const server = listen.replace(/^(0\.0\.0\.0|\[::\]):/, `${location.hostname}:`);
	const path = `items/${encodeURIComponent(item).replaceAll("%2F", "/")}`;
	setText("publish-command", `nearcast publish ${quote(item)} 21.5 --server ${quote(server)}`);
	setText("put-command", `curl -X PUT -d 21.5 ${quote(new URL(path, location.href).href)}`);
}
