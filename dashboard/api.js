// The node's HTTP interface. Paths are relative, so that a proxy can put the page under a prefix.

/** @import { Status } from "./status.js" */

/**
 * @typedef {object} Listing
 * @property {{item: string, value: string | null}[]} items with their digits, or null for NaN
 * @property {number} matches
 * @property {boolean} complete
 * @property {number} searched
 */

/** A request is given up after this long, so that the next can try a new connection. */
const PATIENCE_MS = 10000;

/** An HTTP error from the node, with the reason that it gave. */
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
 * A token is sent as UTF-8, and fetch() wants each byte of a header as one character.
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
 * Repeats a request while the tab is in view. Returns a function that repeats it at once, and
 * ignores the answer to any earlier request.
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
