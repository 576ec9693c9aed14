// Joins the parts of the page, and says how well the node answers.

import { Refusal, getStatus, poll } from "./api.js";
import { find, setText } from "./dom.js";
import { formatPlural } from "./format.js";
import { Graph } from "./graph.js";
import { ItemList } from "./items.js";
import { Rates, showNodes, showSummary } from "./load.js";
import { showSources } from "./sources.js";
import { Watch } from "./watch.js";

const signIn = find("sign-in", HTMLFormElement);
const oneItem = find("one-item", HTMLOptionElement);
const graph = new Graph();
const rates = new Rates();
const watch = new Watch();
const refreshStatus = poll(askStatus, showStatus, showFailure);
const items = new ItemList((item) => {
	watch.follow(item);
	oneItem.text = `Only ${item}`;
	oneItem.hidden = false;
	if (oneItem.selected) refreshStatus();
});

/** The table and the totals always cover all items; only the picture narrows to one. */
function askStatus() {
	return Promise.all([getStatus(""), oneItem.selected ? getStatus(watch.item) : null]);
}

/**
 * @param {"live" | "unjoined" | "lost" | "locked"} health
 * @param {string} text
 */
function showHealth(health, text) {
	document.body.dataset.health = health;
	signIn.hidden = health !== "locked";
	setText("health", text);
}

/** @param {import("./api.js").Status} status */
function describeScope({ role, name, source, sources }) {
	const hasSeveral = sources.length > 1;
	if (role === "standby")
		return `This standby knows only its own load. The whole overlay is known to its leader, ${source}.`;
	if (role === "repository")
		return (
			"This repository knows only its own load, and the items that it carries, each as closely " +
			"as its readers need. Watching one makes it fetch every change. The whole overlay is " +
			(hasSeveral ? "known to the sources." : `known to the source, ${source}.`)
		);
	return hasSeveral
		? `The levels and links here are those of the items that ${name} owns. Other sources' items ` +
				"are listed only while it carries them, but any can be watched by its name."
		: "";
}

/** @param {import("./api.js").Status} status */
function showReach({ ready, sources }) {
	const away = sources.filter((source) => source.away).length;
	if (!ready) showHealth("unjoined", `Cut off from the source${sources.length > 1 ? "s" : ""}`);
	else if (away) showHealth("unjoined", `${formatPlural(away, "source")} away`);
	else showHealth("live", "Live");
}

/** @param {Awaited<ReturnType<typeof askStatus>>} answers */
function showStatus([status, ofOneItem]) {
	const scope = describeScope(status);
	document.body.dataset.role = status.role;
	document.title = `${status.name} · nearcast`;
	setText("identity", status.name === status.role ? status.role : `${status.role} ${status.name}`);
	find("scope", HTMLElement).hidden = !scope;
	setText("scope", scope);
	showReach(status);
	showSources(status.sources);
	const members = rates.add(status.nodes);
	showSummary(members);
	if (status.role !== "source") return;
	showNodes(members);
	graph.show((ofOneItem ?? status).nodes);
	const owner = ofOneItem?.owner ?? status.name;
	setText("other-owner", owner === status.name ? "" : `Only ${owner} knows this item's links.`);
}

/** @param {unknown} error */
function showFailure(error) {
	const isLocked = error instanceof Refusal && [401, 403].includes(error.status);
	if (isLocked) showHealth("locked", "Needs a token");
	else showHealth("lost", "No answer: stale");
	setText("refusal", isLocked && sessionStorage.getItem("token") ? error.message : "");
	watch.interrupt();
}

find("overlay-scope", HTMLSelectElement).addEventListener("change", refreshStatus);
signIn.addEventListener("submit", (event) => {
	event.preventDefault();
	sessionStorage.setItem("token", find("token", HTMLInputElement).value.trim());
	signIn.reset();
	refreshStatus();
	items.refresh();
});
