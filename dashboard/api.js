// The node's HTTP interface. Paths are relative, so that a proxy can put the page under a prefix.

/** @import { Status } from "./status.js" */

/**
 * @typedef {object} Listing
 * @property {{item: string, value: string | null}[]} items with their digits, or null for NaN
 * @property {number} matches
 * @property {boolean} complete
 * @property {number} searched
 */

/** Silence is found sooner by the WebSocket's heartbeats, so a busy node may take its time. */
const PATIENCE_MS = 10000;

/** An answer from the node that says no. */
export class Refusal extends Error {
	/**
	 * @param {number} status
	 * @param {string} reason
	 */
	constructor(status, reason) {
		super(reason);
		this.status = status;
	}
}

export function getToken() {
	return sessionStorage.getItem("token") ?? undefined;
}

/** @param {string} token which is kept until the tab is closed */
export function keepToken(token) {
	sessionStorage.setItem("token", token);
}

/**
 * A header is bytes, which fetch() takes as one character each.
 * @param {string} token
 */
function authorization(token) {
	return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` };
}

/**
 * Keeps the digits of values, which a double would round or trim.
 * @param {string} key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(key, value, context) {
	if (key !== "value" || value === null) return value;
	return context?.source ?? JSON.stringify(value);
}

/**
 * @param {string} path
 * @param {Record<string, string>} parameters
 */
async function get(path, parameters) {
	const token = getToken();
	const response = await fetch(`${path}?${new URLSearchParams(parameters)}`, {
		headers: token ? authorization(token) : {},
		signal: AbortSignal.timeout(PATIENCE_MS),
	});
	if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
	return response;
}

/**
 * @param {string} [item] whose links alone to list
 * @returns {Promise<Status>}
 */
export async function getStatus(item) {
	return (await get("status", item ? { item } : {})).json();
}

/**
 * @param {string} search
 * @returns {Promise<Listing>}
 */
export async function getItems(search) {
	return JSON.parse(await (await get("items", { search })).text(), keepDigits);
}

/**
 * Asks again and again while the tab is in view. Returns a function that asks at once, and drops
 * any answer on its way.
 * @template T
 * @param {() => Promise<T>} ask
 * @param {(answer: T) => void} show
 * @param {(error: unknown) => void} fail
 * @param {() => number} rest how many milliseconds to wait after each answer
 */
export function poll(ask, show, fail, rest = () => 1000) {
	let timer = 0;
	let latest = 0;

	async function refresh() {
		const turn = ++latest;
		clearTimeout(timer);
		const [outcome] = await Promise.allSettled([ask()]);
		if (turn !== latest) return;
		if (!document.hidden) timer = setTimeout(refresh, rest());
		if (outcome.status === "fulfilled") show(outcome.value);
		else fail(outcome.reason);
	}
	document.addEventListener("visibilitychange", () => document.hidden || refresh());
	refresh();
	return refresh;
}
