// The searchable list of items. It is one stop for Tab, and the arrow keys move within it.

/** @import { Listing } from "./api.js" */

import { getItems, poll } from "./api.js";
import { find, html, setText, update } from "./dom.js";
import { formatPlural } from "./format.js";
import { parseSearch, resolve } from "./search.js";

/** A search costs the node time for each item, so one that visits very many is repeated less. */
const ITEMS_SEARCHED_PER_MS = 25;
const LEAST_REST_MS = 1000;
const TYPING_PAUSE_MS = 150;

export class ItemList {
	#list = find("item-list", HTMLElement);
	#search = find("search", HTMLInputElement);
	/** @type {Listing & {search: string}} */
	#listing = { search: "", items: [], matches: 0, complete: true, searched: 0 };
	#picked = "";
	#onPick;

	/**
	 * @param {(item: string, tolerance: string) => void} onPick
	 * @param {(items: Listing["items"]) => void} onList is told of each list that no search narrows
	 */
	constructor(onPick, onList) {
		this.#onPick = onPick;
		this.refresh = poll(
			() => this.#ask(),
			(listing) => {
				this.#listing = listing;
				this.#list.classList.remove("stale");
				this.#draw();
				if (!listing.search) onList(listing.items);
			},
			() => this.#list.classList.add("stale"),
			() => this.#rest(),
		);
		this.#listen();
	}

	/** @param {string} item which is now being watched */
	mark(item) {
		this.#picked = item;
		this.#draw();
	}

	#listen() {
		let typing = 0;
		this.#search.addEventListener("input", () => {
			clearTimeout(typing);
			typing = setTimeout(this.refresh, TYPING_PAUSE_MS);
		});
		find("search-form", HTMLFormElement).addEventListener("submit", (event) => {
			event.preventDefault();
			this.#submit();
		});
		find("items", HTMLElement).addEventListener("keydown", (event) => this.#moveFocus(event));
		this.#list.addEventListener("click", ({ target }) => {
			const button = target instanceof Element && target.closest("button");
			if (button) this.#onPick(button.value, parseSearch(this.#search.value).tolerance);
		});
	}

	async #ask() {
		const { name, isExpression } = parseSearch(this.#search.value);
		const search = isExpression ? "" : name;
		return { ...(await getItems(search)), search };
	}

	#rest() {
		return Math.max(LEAST_REST_MS, this.#listing.searched / ITEMS_SEARCHED_PER_MS);
	}

	/** Enter may come before the list has caught up with the typing, so this asks for itself. */
	async #submit() {
		const { name, tolerance, isExpression } = parseSearch(this.#search.value);
		if (!name) return;
		const listing = isExpression ? null : await getItems(name).catch(() => null);
		this.#onPick(listing ? resolve(name, listing) : name, tolerance);
	}

	/** @param {KeyboardEvent} event */
	#moveFocus(event) {
		const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
		if (!step) return;
		const stops = [this.#search, ...this.#list.querySelectorAll("button")];
		event.preventDefault();
		stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
	}

	/**
	 * @param {string} item
	 * @param {HTMLElement} figure
	 */
	#drawRow(item, figure) {
		const attributes = { value: item, tabindex: -1, "aria-pressed": `${item === this.#picked}` };
		return html("li", {}, html("button", attributes, html("bdi", {}, item), figure));
	}

	#draw() {
		const { search, items, matches, complete } = this.#listing;
		const rows = items.map(({ item, value }) =>
			this.#drawRow(item, html("data", { class: value ? "" : "stale" }, value ?? "NaN")),
		);
		if (search && items[0]?.item !== search)
			rows.push(this.#drawRow(search, html("span", { class: "note" }, "watch as typed")));
		update(this.#list, rows);

		const shown = items.length < matches ? `${items.length} of ` : "";
		const pace =
			this.#rest() > 2 * LEAST_REST_MS ? `, every ${Math.round(this.#rest() / 1000)} s` : "";
		setText(
			"item-count",
			`${shown}${complete ? "" : "over "}${formatPlural(matches, "item")}${pace}`,
		);
	}
}
