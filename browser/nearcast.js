// nearcast for browsers and Node. Each value is within its tolerance of the source's, or is NaN.
//
//	const client = new Nearcast();
//	client.subscribe("AAPL@0.05", ({ item, text }) => console.log(item, text));

/**
 * @typedef {object} Reading
 * @property {string} item
 * @property {string} channel the subscription, as it was typed
 * @property {number | number[]} value NaN if nobody can vouch for one; an array for a tuple
 * @property {string} text the digits as they were published, or "NaN"
 * @property {number} time in seconds since 1970
 * @property {boolean} local whether this is a NaN that the client made, as when its node is lost
 */

/**
 * @typedef {object} Problem
 * @property {string} channel
 * @property {string} message
 * @property {boolean} refused if so, it is tried again only with another token or connection
 * @property {string[]} unknown the names in it that have never been published
 */

/**
 * @typedef {object} Status
 * @property {"connecting" | "live" | "lost" | "refused" | "closed"} state
 * @property {string} server
 * @property {string} reason why it is not live, or what is wrong although it is
 */

/** @typedef {string | (() => string | Promise<string>)} Token a function is asked for each renewal */

/**
 * @typedef {object} Options
 * @property {string | string[]} [servers] nodes' URLs, the preferred first; by default this file's
 * @property {Token} [token]
 * @property {string} [pace] such as "250ms": at most one batch of readings in that time
 * @property {number} [timeout] milliseconds of silence that lose a node; by default the node's own
 * @property {boolean} [observer] leaves the subscriptions out of the node's figures
 * @property {(status: Status) => void} [onStatus]
 * @property {new (url: string) => any} [WebSocket] for a Node that has none
 */

const FIRST_TIMEOUT_MS = 5000; // for a connection to open, and its node to describe itself
const TAKEOVER_MS = 1000; // a standby takes over sooner, so values stand meanwhile
const RETRY_MS = 1000; // between attempts that keep failing
const TICK_MS = 250;
const REMEMBERED_NANS = 4096; // of a pattern's items, which may have been deleted
const CUT_OFF = "it is not in touch with a source";
const UNRELATED = "it is unrelated to the source that this client follows";

/** Measures time on two clocks, as one stops while the machine sleeps and the other can be set. */
function stopwatch() {
	const [wall, steady] = [Date.now(), performance.now()];
	return () => Math.max(Date.now() - wall, performance.now() - steady);
}

/** Returns a function that tells whether so many milliseconds have passed. */
function deadline(delay = Infinity) {
	const elapsed = stopwatch();
	return () => elapsed() >= delay;
}

const never = deadline();

/**
 * Calls the user's code, so that what it throws is reported and harms nobody else.
 * @param {Function | undefined} listener
 * @param {Reading | Problem | Status} argument
 */
function notify(listener, argument) {
	try {
		listener?.(argument);
	} catch (error) {
		(globalThis.reportError ?? console.error)(error);
	}
}

/**
 * Turns each value into a string first, as a double would round its digits or trim them. The pattern
 * cannot match inside a name, where quotes are escaped.
 * @param {string} message
 */
function parseKeepingDigits(message) {
	return JSON.parse(message.replace(/"value":([^"]*),"time"/g, '"text":"$1","time"'));
}

/**
 * @param {string} server
 * @param {Options} options
 */
function socketUrl(server, { pace, observer }) {
	const url = new URL(server, globalThis.location?.href);
	if (!/^(http|ws)s?:$/.test(url.protocol))
		throw new TypeError(`${server} is not a node's URL, such as http://127.0.0.1:8400`);
	url.protocol = url.protocol.replace("http", "ws");
	url.pathname = url.pathname.replace(/\/(ws)?$/, "") + "/ws";
	url.hash = "";
	url.searchParams.set("details", "1");
	if (pace) url.searchParams.set("pace", pace);
	if (observer) url.searchParams.set("observer", "1");
	return url.href;
}

/**
 * Whether the node answers plain HTTP. After each WebSocket that fails, Firefox holds the next one
 * back for longer, up to a minute. So a node that is down is probed with HTTP instead.
 * @param {string} url of its WebSocket
 */
async function probe(url) {
	const module = new URL("nearcast.js", url.replace("ws", "http"));
	const signal = AbortSignal.timeout(FIRST_TIMEOUT_MS);
	const reply = await fetch(module, { method: "HEAD", signal }).catch(() => undefined);
	return reply?.ok ?? false;
}

/**
 * @typedef {object} Description what a node says of itself
 * @property {boolean} ready
 * @property {boolean} replicated it is a source that a standby can take over from
 * @property {string[]} lineages numbers that only related sources share
 * @property {number} timeout_ms
 * @property {number} [token_ms] how long the token lasts, by the node's clock
 */

/** One connection to a node. It ends, once, when it closes or goes silent. */
class Link {
	/** @type {Description | undefined} */
	node;
	/** Why the node turned the token down, or is about to close the connection. */
	complaint = "";
	/** @type {WebSocket | undefined} */
	#socket;
	#isClosed = false;
	#silence = stopwatch();
	#timeout;
	/** @type {ReturnType<typeof setTimeout> | undefined} */
	#timer;
	#on;

	/**
	 * @param {Server} server
	 * @param {Options} options
	 * @param {{open(): void, message(message: any): void, end(why: string, silent: boolean): void}} on
	 */
	constructor(server, options, on) {
		this.#timeout = options.timeout;
		this.#on = on;
		const open = () => this.#open(new (options.WebSocket ?? WebSocket)(server.url));
		if (!server.isDown || !server.answersProbes) open();
		else
			probe(server.url).then((isUp) => {
				if (!isUp) this.#end("it does not answer", false);
				else if (!this.#isClosed) open();
			});
	}

	/** @param {WebSocket} socket */
	#open(socket) {
		this.#socket = socket;
		socket.onopen = this.#on.open;
		socket.onerror = () => {};
		socket.onclose = () => this.#end(this.complaint || "the connection closed", false);
		socket.onmessage = ({ data }) => this.#take(data);
	}

	/** @param {string} data */
	#take(data) {
		// Messages that waited while the page was frozen are old, and must not pass for news.
		if (!this.check()) return;
		const message = parseKeepingDigits(data);
		this.node = message.node ?? this.node;
		// A node that has lost its sources is of no more use than a silent one.
		if (this.node?.ready !== false) {
			this.#silence = stopwatch();
			// Browsers slow a hidden page's repeating timers to one a minute, but not a single timer.
			clearTimeout(this.#timer);
			this.#timer = setTimeout(() => this.check(), this.timeout + 1);
		}
		this.#on.message(message);
	}

	get timeout() {
		return this.node
			? (this.#timeout ?? this.node.timeout_ms)
			: Math.max(this.#timeout ?? 0, FIRST_TIMEOUT_MS);
	}

	/** Ends the link if it has been silent for too long. Returns whether it lives. */
	check() {
		if (this.#silence() < this.timeout) return true;
		this.#end(this.node?.ready === false ? CUT_OFF : `it was silent for ${this.timeout} ms`, true);
		return false;
	}

	/** @param {object} message */
	send(message) {
		if (this.#socket?.readyState === 1) this.#socket.send(JSON.stringify(message));
	}

	close() {
		clearTimeout(this.#timer);
		this.#isClosed = true;
		if (!this.#socket) return;
		this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
		this.#socket.close();
	}

	/**
	 * @param {string} reason
	 * @param {boolean} wasSilent
	 */
	#end(reason, wasSilent) {
		if (this.#isClosed) return;
		this.close();
		this.#on.end(reason, wasSilent);
	}
}

/** @typedef {{item: string, channel: string, text: string, time: number, sequence: number}} Update */

/** The client's copies of the items of one subscription, and those who listen to them. */
class Channel {
	/** @type {Set<{onReading: (reading: Reading) => void, onProblem?: (problem: Problem) => void}>} */
	listeners = new Set();
	/** @type {Problem | undefined} */
	problem;
	/** What the node is asked for: the channel's text, or its exact form while it catches up. */
	asked;
	/** @type {Map<string, {reading: Reading, latest: Update}>} `latest` came from the source */
	#copies = new Map();
	/** @type {Set<string>} items that the node has yet to send since it was last asked */
	#unconfirmed = new Set();
	#mustBeConfirmed = never;
	/** @type {Map<string, Update | undefined>} items of which the node's value may be older */
	#behind = new Map();
	#mustHaveCaughtUp = never;
	/** @type {Set<string>} the items that are NaN at the source, oldest first */
	#gone = new Set();

	/** @param {string} text */
	constructor(text) {
		this.text = this.asked = text;
		this.wantsRepeats = text.endsWith("@all");
		this.exact = this.wantsRepeats ? text : text.replace(/(@[^@]*)?$/, "@0");
	}

	/**
	 * A node believes that the client holds whatever it has sent, so an older value cannot just be
	 * ignored. A tolerance of 0 makes the node fetch the source's, from which both then start afresh.
	 */
	get wanted() {
		return this.#behind.size > 0 ? this.exact : this.text;
	}

	get readings() {
		return Array.from(this.#copies.values(), (copy) => copy.reading);
	}

	/**
	 * The values stand for so many milliseconds, unless a node confirms them.
	 * @param {number} patience
	 */
	doubt(patience) {
		const [earlier, later] = [this.#mustBeConfirmed, deadline(patience)];
		this.#mustBeConfirmed = this.#unconfirmed.size > 0 ? () => earlier() || later() : later;
		this.#unconfirmed = new Set(this.#copies.keys());
	}

	/** Makes every value NaN, as no node serves the channel. */
	suspend() {
		this.#behind.clear();
		this.doubt(0);
		this.check();
	}

	check() {
		if (this.#mustBeConfirmed()) {
			this.#mustBeConfirmed = never;
			for (const item of this.#unconfirmed) this.#blank(item);
		}
		if (this.#mustHaveCaughtUp()) {
			// A node would have stopped vouching for a late value by now, so its source has restarted.
			this.#mustHaveCaughtUp = never;
			for (const update of this.#behind.values()) if (update) this.#adopt(update);
			this.#behind.clear();
		}
	}

	/**
	 * @param {Update} update
	 * @param {number} patience how long a node may be behind its source
	 */
	take(update, patience) {
		const { item } = update;
		if (!this.#mayBeOlder(update)) return this.#adopt(update);
		if (this.#behind.size === 0) this.#mustHaveCaughtUp = deadline(patience);
		this.#behind.set(item, this.asked === this.exact ? update : undefined);
	}

	/** @param {Problem} problem */
	report(problem) {
		if (problem.refused) this.suspend();
		if (problem.message === this.problem?.message) return;
		this.problem = problem;
		this.#emit("onProblem", problem);
	}

	/**
	 * A node sends values in order, so only its first can be older. Only the sequence orders values,
	 * but a restart of the source sets that back. So the source's exact value may also prove itself
	 * by its time, or by being the same.
	 * @param {Update} update
	 */
	#mayBeOlder({ item, text, time, sequence }) {
		if (text === "null" || !(this.#unconfirmed.has(item) || this.#behind.has(item))) return false;
		const latest = this.#copies.get(item)?.latest;
		if (!latest || sequence >= latest.sequence) return false;
		return this.asked !== this.exact || !(time > latest.time || text === latest.text);
	}

	/** @param {Update} update */
	#adopt(update) {
		const { item, time, sequence } = update;
		const text = update.text === "null" ? "NaN" : update.text;
		const copy = this.#copies.get(item);
		const isFirst = this.#unconfirmed.has(item);
		// A NaN with no sequence is the node's doubt, and says nothing of the source's value.
		const isDoubt = text === "NaN" && !(sequence > (copy?.latest.sequence ?? 0));
		const value = text[0] === "[" ? JSON.parse(text) : Number(text);
		const reading = { item, channel: this.text, value, text, time, local: false };

		this.#copies.set(item, { reading, latest: isDoubt && copy ? copy.latest : update });
		if (isDoubt) {
			if (this.#behind.delete(item)) this.#unconfirmed.add(item);
		} else {
			this.#unconfirmed.delete(item);
			this.#behind.delete(item);
		}
		if (text !== "NaN") {
			this.#gone.delete(item);
			this.problem = undefined;
		} else if (sequence) this.#noteGone(item);
		const held = copy?.reading;
		if (held?.text !== text || held.local || (!isFirst && text !== "NaN"))
			this.#emit("onReading", reading);
	}

	/** @param {string} item */
	#noteGone(item) {
		if (this.#gone.add(item).size <= 2 * REMEMBERED_NANS) return;
		for (const oldest of [...this.#gone].slice(0, REMEMBERED_NANS))
			for (const each of [this.#gone, this.#copies, this.#unconfirmed]) each.delete(oldest);
	}

	/** @param {string} item */
	#blank(item) {
		const copy = this.#copies.get(item);
		if (!copy || copy.reading.text === "NaN") return;
		const time = Date.now() / 1000;
		copy.reading = { ...copy.reading, value: NaN, text: "NaN", time, local: true };
		this.#emit("onReading", copy.reading);
	}

	/**
	 * @param {"onReading" | "onProblem"} event
	 * @param {Reading | Problem} argument
	 */
	#emit(event, argument) {
		for (const listener of [...this.listeners])
			if (this.listeners.has(listener)) notify(listener[event], argument);
	}
}

/**
 * @typedef {object} Server
 * @property {string} name as the user gave it
 * @property {string} url of its WebSocket
 * @property {boolean} [isSurveyed] it has been tried
 * @property {boolean} [isRelated] it has been seen to share a source with the node in use
 * @property {boolean} [isDown] the latest link to it ended before it had described itself
 * @property {boolean} [answersProbes] a probe has got through, which a proxy or the page may forbid
 */

/** Any number of subscriptions on one connection, which moves to another node when one is lost. */
export class Nearcast {
	#options;
	/** @type {Server[]} */
	#servers;
	/** @type {Status} */
	#status;
	/** @type {Map<string, Channel>} by their texts */
	#channels = new Map();
	/** @type {Map<string, Set<Channel>>} by what the node is asked for */
	#routes = new Map();

	/** @type {Link | undefined} the link in use */
	#link;
	/** The index of its server, or else of the server that was tried last. */
	#index = -1;
	/** @type {Link | undefined} a link that is being tried, to find a node or a better one */
	#trial;
	#trials = 0;
	#failures = 0;
	/** @type {string[] | undefined} the sources that the client follows */
	#lineages;
	/** @type {ReturnType<typeof setTimeout> | undefined} */
	#trialTimer;
	#ticker;
	#isCheckDue = deadline(TICK_MS);

	/** @type {Token | undefined} */
	#token;
	/** @type {string | Promise<string> | undefined} the token to show, until it is due for renewal */
	#freshToken;
	#mustRenew = never;

	/** @param {Options} [options] */
	constructor(options = {}) {
		const names = [options.servers ?? new URL(".", import.meta.url).href].flat();
		if (names.length === 0) throw new TypeError("name at least one server");
		if (!(options.WebSocket ?? globalThis.WebSocket))
			throw new TypeError("there is no WebSocket here; pass one, as from the package ws");
		this.#servers = names.map((name) => ({ name, url: socketUrl(name, options) }));
		this.#options = options;
		this.#ticker = setInterval(this.#check, TICK_MS);
		this.#token = options.token;
		this.#status = { state: "connecting", server: this.#servers[0].name, reason: "" };
		globalThis.document?.addEventListener("visibilitychange", this.#check);
		this.#try();
	}

	/** @returns {Status} */
	get status() {
		return this.#status;
	}

	/**
	 * Follows an item, a pattern or an expression, starting with its current values.
	 * @param {string} text such as "AAPL@0.05", "home/*@1%" or "=AAPL-MSFT@0.1"
	 * @param {(reading: Reading) => void} onReading
	 * @param {(problem: Problem) => void} [onProblem] by default, a warning on the console
	 * @returns {() => void} a function that ends the subscription
	 */
	subscribe(text, onReading, onProblem = ({ message }) => console.warn(`nearcast: ${message}`)) {
		if (typeof text !== "string" || typeof onReading !== "function")
			throw new TypeError('subscribe takes a text, such as "AAPL@0.05", and a function');
		if (this.#status.state === "closed") throw new Error("this client has been closed");
		const channel = this.#channels.get(text) ?? new Channel(text);
		const listener = { onReading, onProblem };

		if (!this.#channels.has(text)) {
			this.#channels.set(text, channel);
			this.#ask(channel);
		}
		channel.listeners.add(listener);
		// Later, so that a listener can use the function that this returns.
		const [known, problem] = [channel.readings, channel.problem];
		queueMicrotask(() => {
			const current = new Set(channel.readings);
			for (const reading of known)
				if (current.has(reading) && channel.listeners.has(listener)) notify(onReading, reading);
			if (problem && channel.listeners.has(listener)) notify(onProblem, problem);
		});
		return () => {
			if (!channel.listeners.delete(listener) || channel.listeners.size > 0) return;
			this.#channels.delete(text);
			this.#withdraw(channel);
		};
	}

	/**
	 * Takes another token, with no gap in what both allow.
	 * @param {Token} token
	 */
	setToken(token) {
		this.#token = token;
		this.#freshToken = undefined;
		if (this.#link) this.#showToken(this.#link);
		// A trial that is under way has shown the old token, so it starts again.
		if (this.#status.state !== "closed") this.#try();
	}

	/** Ends every subscription. Listeners hear no more. */
	close() {
		for (const channel of this.#channels.values()) channel.listeners.clear();
		this.#link?.close();
		this.#trial?.close();
		this.#link = this.#trial = undefined;
		clearInterval(this.#ticker);
		clearTimeout(this.#trialTimer);
		globalThis.document?.removeEventListener("visibilitychange", this.#check);
		this.#setStatus("closed", this.#status.server);
	}

	#check = () => {
		this.#isCheckDue = deadline(TICK_MS);
		this.#trial?.check();
		this.#link?.check();
		for (const channel of this.#channels.values()) {
			channel.check();
			this.#reroute(channel);
		}
		this.#renewIfDue();
	};

	/**
	 * @param {Status["state"]} state
	 * @param {string} server
	 */
	#setStatus(state, server, reason = "") {
		const old = this.#status;
		if (old.state === "closed") return;
		this.#status = { state, server, reason };
		if (state !== old.state || server !== old.server || reason !== old.reason)
			notify(this.#options.onStatus, this.#status);
	}

	// Subscriptions

	/** @param {Channel} channel */
	#ask(channel) {
		const text = (channel.asked = channel.wanted);
		const route = this.#routes.get(text) ?? new Set();
		// The node sends current values only to a new subscription.
		if (route.size > 0) this.#link?.send({ unsubscribe: [text] });
		this.#routes.set(text, route.add(channel));
		this.#link?.send({ subscribe: [text] });
		if (this.#link) for (const each of route) each.doubt(this.#link.timeout);
	}

	/** @param {Channel} channel */
	#withdraw(channel) {
		const route = this.#routes.get(channel.asked);
		if (!route?.delete(channel) || route.size > 0) return;
		this.#routes.delete(channel.asked);
		this.#link?.send({ unsubscribe: [channel.asked] });
	}

	/** @param {Channel} channel */
	#reroute(channel) {
		if (channel.asked === channel.wanted || channel.listeners.size === 0) return;
		this.#withdraw(channel);
		this.#ask(channel);
	}

	/**
	 * @param {Update[]} updates
	 * @param {Link} link
	 */
	#takeReadings(updates, link) {
		for (const update of updates)
			for (const channel of [...(this.#routes.get(update.channel) ?? [])]) {
				channel.take(update, link.timeout);
				this.#reroute(channel);
			}
	}

	/** @param {{channel: string, error?: string, unknown?: string[]}} notice */
	#takeProblem({ channel: asked, error, unknown = [] }) {
		const message = error ?? `nobody has published ${unknown.join(", ")}`;
		for (const channel of [...(this.#routes.get(asked) ?? [])])
			channel.report({ channel: channel.text, message, refused: !!error, unknown });
	}

	// Tokens

	/** @param {Link} link */
	async #showToken(link) {
		const token = this.#token;
		try {
			// A function that never answers is called again, so that the client can still connect.
			if (!this.#link && !this.#freshToken) this.#mustRenew = deadline(FIRST_TIMEOUT_MS);
			const text = await (this.#freshToken ??= typeof token === "function" ? token() : token);
			if (token === this.#token) link.send({ token: text ?? "" });
		} catch (error) {
			this.#takeComplaint(link, `no token could be had: ${error}`);
		}
	}

	#renewIfDue() {
		if (!this.#mustRenew() || typeof this.#token !== "function") return;
		this.#mustRenew = deadline(FIRST_TIMEOUT_MS);
		this.#freshToken = undefined;
		const link = this.#link ?? this.#trial;
		if (link) this.#showToken(link);
	}

	/**
	 * Renewing at half its life leaves time for retries. A new token may allow what was refused.
	 * @param {number | undefined} life in milliseconds
	 */
	#noteTokenTaken(life) {
		this.#mustRenew = life === undefined ? never : deadline(Math.max(life / 2, TICK_MS));
		for (const channel of this.#channels.values())
			if (channel.problem?.refused) this.#link?.send({ subscribe: [channel.asked] });
	}

	/**
	 * @param {Link} link
	 * @param {string} reason
	 */
	#takeComplaint(link, reason) {
		link.complaint = reason;
		this.#freshToken = undefined;
		if (link === this.#trial) return this.#fail("refused", reason);
		if (link !== this.#link) return;
		this.#mustRenew = deadline(RETRY_MS);
		this.#setStatus("live", this.#status.server, reason);
	}

	// Nodes

	/** Where to go next: round the list while there is no node, and later back to a preferred one. */
	#nextIndex() {
		if (!this.#link) return (this.#index = (this.#index + 1) % this.#servers.length);
		if (this.#index > 0) return this.#trials++ % this.#index;
		return this.#servers.findIndex((server) => !server.isSurveyed);
	}

	#try() {
		clearTimeout(this.#trialTimer);
		this.#trial?.close();
		this.#trial = undefined;
		const index = this.#nextIndex();
		if (index < 0) return;
		const server = this.#servers[index];
		server.isSurveyed = true;
		/** @type {Link} */
		const link = new Link(server, this.#options, {
			open: () => this.#showToken(link),
			message: (message) => this.#take(link, index, message),
			end: (reason, wasSilent) => {
				server.isDown = !link.node;
				if (link === this.#link) this.#lose(reason, wasSilent);
				else this.#fail("lost", reason);
			},
		});
		this.#trial = link;
	}

	/** The pause is random, so that a node's clients do not all come at once. */
	#tryLater() {
		if (this.#status.state === "closed") return;
		const isFirstRound = !this.#lineages && this.#failures < this.#servers.length;
		const longest = isFirstRound ? 0 : Math.min(200 * (this.#failures + 1), RETRY_MS);
		const isUnhurried = this.#link || (this.#status.state === "refused" && this.#failures > 3);
		const pause = isUnhurried ? RETRY_MS * (1 + 3 * Math.random()) : longest * Math.random();
		clearTimeout(this.#trialTimer);
		this.#trialTimer = setTimeout(() => this.#try(), pause);
	}

	/**
	 * @param {Link} link
	 * @param {number} index
	 * @param {any} message
	 */
	#take(link, index, message) {
		if (message.node) this.#takeNode(link, index, message.node);
		else if (message.error && message.channel === null) this.#takeComplaint(link, message.error);
		else if (link !== this.#link) return;
		else if (Array.isArray(message)) this.#takeReadings(message, link);
		else if (message.channel !== undefined) this.#takeProblem(message);
		// The ticker of a hidden page may be as slow as once a minute, but its messages are not.
		if (this.#isCheckDue()) this.#check();
	}

	/**
	 * A node that has once been related stays so, as its sources may start afresh.
	 * @param {Link} link
	 * @param {number} index
	 * @param {Description} node
	 */
	#takeNode(link, index, { ready, lineages, token_ms }) {
		const server = this.#servers[index];
		const own = this.#lineages;

		if (ready) server.isRelated ||= !own || lineages.some((lineage) => own.includes(lineage));
		if (link !== this.#link) {
			server.isDown = false;
			if (globalThis.location && !server.answersProbes)
				probe(server.url).then((isUp) => (server.answersProbes = isUp));
			if (!ready) return this.#fail("lost", CUT_OFF);
			if (!server.isRelated) return this.#fail("lost", UNRELATED);
			// Only a source gives repeats, so a client that gets some stays where it is.
			const hasRepeats = [...this.#channels.values()].some(
				(each) => each.wantsRepeats && !each.problem?.refused,
			);
			if (this.#link && (index > this.#index || hasRepeats)) return this.#fail("lost", "");
			this.#use(link, index);
		}
		if (ready) this.#lineages = lineages;
		link.complaint = "";
		this.#noteTokenTaken(token_ms);
		this.#setStatus("live", server.name);
	}

	/**
	 * @param {Link} link
	 * @param {number} index
	 */
	#use(link, index) {
		this.#link?.close();
		[this.#link, this.#trial, this.#index, this.#failures] = [link, undefined, index, 0];
		this.#routes.clear();
		for (const channel of this.#channels.values()) this.#ask(channel);
		this.#tryLater();
	}

	/**
	 * Ends the trial.
	 * @param {"lost" | "refused"} state
	 * @param {string} reason
	 */
	#fail(state, reason) {
		this.#trial?.close();
		this.#trial = undefined;
		this.#failures += this.#link ? 0 : 1;
		this.#tryLater();
		if (!this.#link) this.#setStatus(state, this.#servers[this.#index].name, reason);
	}

	/**
	 * Ends the link in use. A node that went silent has used up the time for which its values can stand.
	 * @param {string} reason
	 * @param {boolean} wasSilent
	 */
	#lose(reason, wasSilent) {
		const awaitsTakeover = this.#link?.node?.replicated && !this.#link.complaint && !wasSilent;
		this.#trial?.close();
		this.#link = this.#trial = undefined;
		this.#tryLater();
		this.#setStatus("lost", this.#servers[this.#index].name, reason);
		for (const channel of this.#channels.values())
			if (awaitsTakeover && !channel.wantsRepeats) channel.doubt(TAKEOVER_MS);
			else channel.suspend();
		if (awaitsTakeover) setTimeout(this.#check, TAKEOVER_MS + 1);
	}
}
