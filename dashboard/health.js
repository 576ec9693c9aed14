// Says in a word whether readers get what they were promised, and lists what is wrong.

/** @import { Status as Socket } from "./nearcast.js" */
/** @import { Overlay, Peer } from "./status.js" */

import { Refusal, getToken } from "./api.js";
import { find, html, setText, showIf, update } from "./dom.js";
import { formatPlural } from "./format.js";
import { STATES, isTroubled } from "./status.js";

const MOST_PROBLEMS = 4;
/** The figures are shown as stale once a request for the status has waited this long. */
const OVERDUE_MS = 4000;

/**
 * @typedef {{grade: string, text: string}} Remark
 * @typedef {Remark & {mode?: "locked" | "stale"}} Verdict whose mode hides or greys the page
 */

/** @param {Peer} peer */
function describeTrouble({ name, state, detail }) {
	if (state === "away") return `${name} is away`;
	if (state === "lost") return `${name} was lost ${detail}`;
	if (state === "silent") return `${name} went silent ${detail}`;
	return `${name}: ${detail}`;
}

/**
 * The worst trouble among the nodes, if there is any.
 * @param {Overlay} overlay
 * @returns {Verdict | undefined}
 */
function judge({ peers }) {
	const count = (/** @type {string[]} */ ...states) =>
		peers.filter(({ state }) => states.includes(state)).length;
	const [away, gone] = [count("away"), count("lost", "silent", "down")];

	if (away) return { grade: "danger", text: `${formatPlural(away, "source")} away` };
	if (gone) return { grade: "warning", text: `${formatPlural(gone, "node")} lost` };
	return count("degraded") ? { grade: "warning", text: "Degraded" } : undefined;
}

/** The page reaches the node by a WebSocket and by polling /status. Either may fail alone. */
export class Health {
	/** @type {Socket} */
	#socket = { state: "connecting", server: "", reason: "" };
	/** @type {Overlay | undefined} */
	#overlay;
	/** @type {unknown} */
	#failure;
	#overdueTimer = 0;

	/** @param {Socket} socket */
	noteSocket(socket) {
		this.#socket = socket;
		this.#show();
	}

	/** Starts the wait for the next call of noteStatus(). */
	expectStatus() {
		this.#overdueTimer ||= setTimeout(() => this.noteStatus(undefined, "overdue"), OVERDUE_MS);
	}

	/**
	 * @param {Overlay | undefined} overlay
	 * @param {unknown} [failure] why there is no overlay
	 */
	noteStatus(overlay, failure) {
		this.#overlay = overlay;
		this.#failure = failure;
		clearTimeout(this.#overdueTimer);
		this.#overdueTimer = 0;
		this.#show();
	}

	/** @param {number} status */
	#isRefusedWith(status) {
		return this.#failure instanceof Refusal && this.#failure.status === status;
	}

	/** @returns {Verdict} */
	#verdict() {
		const { state } = this.#socket;
		if (state === "refused" || this.#isRefusedWith(401))
			return { grade: "warning", text: "Needs a token", mode: "locked" };
		if (this.#failure && !this.#isRefusedWith(403))
			return { grade: "danger", text: "No answer: stale", mode: "stale" };
		// The client also drops the socket of a node that is cut off, so that cause is tested first.
		if (this.#overlay?.peers[0].state === "down") return { grade: "danger", text: "Cut off" };
		if (state === "lost") return { grade: "warning", text: "Reconnecting" };
		if (state !== "live" || !(this.#overlay || this.#failure))
			return { grade: "quiet", text: "Connecting" };
		if (!this.#overlay) return { grade: "good", text: "Connected" };
		return judge(this.#overlay) ?? { grade: "good", text: "Live" };
	}

	/** @returns {Remark[]} */
	#problems() {
		const troubled = this.#overlay?.peers.filter(isTroubled) ?? [];
		/** @type {Remark[]} */
		const problems = troubled.map((peer) => ({
			grade: STATES[peer.state].grade,
			text: describeTrouble(peer),
		}));
		const text = `The page has no WebSocket to this node, and so no chart: ${this.#socket.reason}.`;
		if (this.#socket.state === "lost" && this.#overlay?.peers[0].state !== "down")
			problems.unshift({ grade: "warning", text });
		if (problems.length <= MOST_PROBLEMS + 1) return problems;
		const rest = `${problems.length - MOST_PROBLEMS} more are in the table of nodes.`;
		return [...problems.slice(0, MOST_PROBLEMS), { grade: "quiet", text: rest }];
	}

	#show() {
		const { grade, text, mode } = this.#verdict();
		const problems = mode ? [] : this.#problems();
		const refusal =
			this.#socket.reason || (this.#failure instanceof Refusal ? this.#failure.message : "");
		const isNarrow = this.#isRefusedWith(403);

		document.body.dataset.mode = mode ?? "";
		document.body.classList.toggle("narrow", isNarrow);
		find("health", HTMLElement).className = grade;
		setText("health", text);
		showIf("sign-in", mode === "locked" || isNarrow);
		setText("refusal", mode === "locked" && getToken() ? refusal : "");
		update(
			find("problems", HTMLElement),
			problems.map((problem) => html("li", { class: problem.grade }, problem.text)),
		);
	}
}
