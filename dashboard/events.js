// What has happened in the overlay, as the node remembers it.

/** @import { Status } from "./status.js" */

import { find, html, update } from "./dom.js";
import { formatAgo } from "./format.js";

/** @type {Record<string, string>} */
const GRADES = {
	lost: "danger",
	silent: "danger",
	source_away: "danger",
	provider_lost: "warning",
	takeover: "warning",
	back: "good",
	source_up: "good",
};

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {Status} status */
export function showEvents({ events, now }) {
	const entries = events.toReversed().map(({ time, kind, text }) => {
		const date = new Date(time * 1000);
		const when = `${clock.format(date)} · ${formatAgo(now - time)}`;
		return html(
			"li",
			{ class: GRADES[kind] ?? "quiet" },
			html("span", {}, text),
			html("time", { class: "note", datetime: date.toISOString() }, when),
		);
	});
	update(find("event-list", HTMLElement), entries);
}
