// The node's HTTP interface. Paths are relative, so that a proxy can put the page under a prefix.

/**
 * @typedef {object} Reading
 * @property {string} item
 * @property {string | null} value its digits as published, or null for NaN
 * @property {string} [channel]
 *
 * @typedef {object} Load
 * @property {number} send_cost
 * @property {number} lag
 * @property {number} backlog
 * @property {number} subscriptions
 * @property {number} updates_in
 * @property {number} updates_out
 * @property {number} deliveries
 * @property {number} filtered
 * @property {number} fidelity_loss_percent
 * @property {number} bytes_in
 * @property {number} bytes_out
 * @property {number} [uplink] in bytes a second, if it is known
 * @property {number} [slowest_link]
 *
 * @typedef {{name: string, role: string, level: number, dependents: string[], load: Load}} Member
 * of which a repository knows neither the level nor the dependents
 * @typedef {{name: string, address: string, owns: string[], away: boolean}} Source
 *
 * @typedef {object} Status
 * @property {string} role
 * @property {string} name
 * @property {string} source
 * @property {boolean} ready
 * @property {string} [owner] of the item that was asked about
 * @property {Source[]} sources
 * @property {Member[]} nodes
 *
 * @typedef {{items: Reading[], matches: number, complete: boolean, searched: number}} Listing
 */

const PATIENCE_MS = 2500;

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

/**
 * Keeps the digits of values, which a double would round or trim.
 * @param {string} key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(key, value, context) {
	return key === "value" && typeof value === "number" ? (context?.source ?? `${value}`) : value;
}

/**
 * @param {string} path
 * @param {[string, string][]} parameters
 * @param {AbortSignal} signal
 */
async function request(path, parameters, signal) {
	const query = parameters.map(([name, text]) => `${name}=${encodeURIComponent(text)}`);
	const token = sessionStorage.getItem("token");
	const response = await fetch(`${path}?${query.join("&")}`, {
		headers: token ? { Authorization: `Bearer ${token}` } : {},
		signal,
	});
	if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
	return response;
}

/**
 * @param {string} path
 * @param {[string, string][]} parameters
 */
async function get(path, parameters) {
	const response = await request(path, parameters, AbortSignal.timeout(PATIENCE_MS));
	return JSON.parse(await response.text(), keepDigits);
}

/**
 * @param {string} item whose links to list, or "" for those of all
 * @returns {Promise<Status>}
 */
export function getStatus(item) {
	return get("status", item ? [["item", item]] : []);
}

/**
 * @param {string} search
 * @returns {Promise<Listing>}
 */
export function getItems(search) {
	return get("items", [["search", search]]);
}

/**
 * Runs until the stream ends. Unlike EventSource, it can send a header and read a refusal.
 * @param {string[]} channels
 * @param {AbortSignal} signal
 * @param {(readings: Reading[]) => void} receive
 */
export async function stream(channels, signal, receive) {
	/** @type {[string, string][]} */
	const parameters = channels.map((channel) => ["item", channel]);
	const { body } = await request("stream", parameters, signal);
	const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
	let unfinished = "";

	for (let chunk; (chunk = await reader?.read())?.value && !signal.aborted;) {
		const lines = (unfinished + chunk.value).split("\n");
		unfinished = lines.pop() ?? "";
		const events = lines.filter((line) => line.startsWith("data:"));
		receive(events.map((line) => JSON.parse(line.slice("data:".length), keepDigits)));
	}
}

/**
 * Asks again and again. Returns a function that asks at once, and drops any answer on its way.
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
		timer = setTimeout(refresh, rest());
		if (outcome.status === "fulfilled") show(outcome.value);
		else fail(outcome.reason);
	}
	refresh();
	return refresh;
}
