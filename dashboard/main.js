// Joins the parts of the page.

/** @import { Listing } from "./api.js" */
/** @import { Status } from "./status.js" */

import { readAddress, writeAddress } from "./address.js";
import { getStatus, getToken, keepToken, poll } from "./api.js";
import { find, setText, showIf } from "./dom.js";
import { showEvents } from "./events.js";
import { Graph } from "./graph.js";
import { Health } from "./health.js";
import { ItemList } from "./items.js";
import { Nearcast } from "./nearcast.js";
import { showNodes } from "./nodes.js";
import { showSources } from "./sources.js";
import { overlayOf } from "./status.js";
import { showSummary } from "./summary.js";
import { Watch } from "./watch.js";
import { showWelcome } from "./welcome.js";

const signIn = find("sign-in", HTMLFormElement);
const linkScope = find("overlay-scope", HTMLSelectElement);
const oneItem = find("one-item", HTMLOptionElement);
const health = new Health();
const graph = new Graph();
// As an observer, the page stays out of the figures that it shows.
const client = new Nearcast({
	token: getToken(),
	observer: true,
	onStatus: (socket) => health.noteSocket(socket),
});
const watch = new Watch(client, saveView);
const refreshStatus = poll(askStatus, showStatus, (error) => health.noteStatus(undefined, error));
const items = new ItemList(pick, noteItems);
/** @type {Listing["items"] | undefined} */
let allItems;
let isSource = false;

function saveView() {
	writeAddress({ item: watch.item, tolerance: watch.tolerance, links: linkScope.value });
}

function restoreView() {
	const { item, tolerance, links } = readAddress();
	if (!item) return;
	oneItem.selected = links === oneItem.value;
	follow(item, tolerance);
}

/**
 * @param {string} item
 * @param {string} tolerance
 */
function follow(item, tolerance) {
	watch.follow(item, tolerance);
	items.mark(item);
	oneItem.text = `Only ${item}`;
	oneItem.hidden = false;
	showWelcomeOrChart();
	if (oneItem.selected) refreshStatus();
}

/**
 * @param {string} item
 * @param {string} tolerance
 */
function pick(item, tolerance) {
	follow(item, tolerance);
	saveView();
	// On a phone the chart is below the list, and the keyboard would cover it.
	if (matchMedia("(pointer: coarse)").matches) find("search", HTMLElement).blur();
	find("watch", HTMLElement).scrollIntoView({ block: "nearest" });
}

/** @param {Listing["items"]} listed */
function noteItems(listed) {
	allItems = listed;
	showWelcomeOrChart();
}

/** Watching an item costs a repository traffic, so only a source's page picks one unasked. */
function showWelcomeOrChart() {
	const first = allItems?.find(({ value }) => value !== null) ?? allItems?.[0];
	const isEmpty = isSource && !watch.item && allItems?.length === 0;
	showIf("welcome", isEmpty);
	showIf("watch", !isEmpty);
	if (isSource && !watch.item && first) follow(first.item, "");
}

/** The table and the totals always cover all items; only the picture narrows to one. */
function askStatus() {
	health.expectStatus();
	return Promise.all([getStatus(), oneItem.selected ? getStatus(watch.item) : null]);
}

/**
 * @param {Status} status
 * @param {Status | null} ofOneItem
 */
function describeScope({ role, name, source, sources }, ofOneItem) {
	const owner = ofOneItem?.owner ?? name;
	if (owner !== name)
		return `These are this node's own links. Only ${owner} knows the item's whole tree.`;
	if (role === "standby")
		return `A standby knows only its own links. Its leader, ${source}, knows the rest.`;
	const knower = sources.length > 1 ? "Each source" : `The source, ${source},`;
	if (role === "repository") return `A repository knows only its own links. ${knower} knows more.`;
	return sources.length > 1 && !ofOneItem
		? `Of other sources' links, ${name} knows only its own.`
		: "";
}

/** @param {Awaited<ReturnType<typeof askStatus>>} answers */
function showStatus([status, ofOneItem]) {
	const overlay = overlayOf(status);
	isSource = status.role === "source";
	document.title = `${status.name} · nearcast`;
	setText("identity", status.name === status.role ? status.role : `${status.role} ${status.name}`);
	health.noteStatus(overlay);
	showIf("carried", !isSource || status.sources.length > 1);
	setText("scope", describeScope(status, ofOneItem));
	showSummary(status.nodes);
	showSources(status.sources);
	showWelcome(status);
	showWelcomeOrChart();
	showEvents(status);
	showNodes(overlay);
	graph.show(ofOneItem ? overlayOf(ofOneItem) : overlay, !!ofOneItem);
}

linkScope.addEventListener("change", () => {
	saveView();
	refreshStatus();
});
signIn.addEventListener("submit", (event) => {
	const token = find("token", HTMLInputElement).value.trim();
	event.preventDefault();
	signIn.reset();
	keepToken(token);
	client.setToken(token);
	if (watch.item) follow(watch.item, "");
	refreshStatus();
	items.refresh();
});
addEventListener("hashchange", restoreView);
restoreView();
