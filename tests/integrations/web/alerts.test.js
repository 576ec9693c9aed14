// Prometheus itself judges the manual's alerts, on the metrics of nodes that are in trouble.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";

import { eventually, publish, startRepository, startSource, temporaryFile } from "./support.js";

const ANY_REASON = "Readers are not getting";
const HAVE_NAN = "Clients have `NaN`";

/** The query in the row of the manual that starts so. */
function alertQuery(start) {
	const rows = readFileSync("docs/monitoring.md", "utf8").split("\n");
	return rows.find((row) => row.startsWith(`| ${start}`)).match(/`([^`]+)` \|$/)[1];
}

/** Checks whether the alert would fire if the node stayed as it is for two minutes. */
async function assertAlert(test, node, start, fires) {
	const metrics = await (await fetch(`${node.url}/metrics`)).text();
	const input_series = [...metrics.matchAll(/^(nearcast_\S+) (\S+)$/gm)].map(
		([, series, value]) => ({ series, values: `${value}x8` }),
	);
	const query = {
		expr: `count(${alertQuery(start)}) or vector(0)`,
		eval_time: "2m",
		exp_samples: [{ labels: "{}", value: fires ? 1 : 0 }],
	};
	const tests = [{ interval: "15s", input_series, promql_expr_test: [query] }];
	const path = temporaryFile(test, "alert.yml", JSON.stringify({ tests }));
	execFileSync("promtool", ["test", "rules", path], { stdio: "pipe" });
}

const getStatus = async (node) => (await fetch(`${node.url}/status`)).json();

describe("alerts", { concurrency: true, timeout: 60000 }, () => {
	it("fire while readers have NaN after a restart of the source", async (test) => {
		const first = await startSource(test);
		await publish(first, "X", "1");
		const repository = await startRepository(test, first, "--want", "X@1");
		await eventually(() => assertAlert(test, repository, HAVE_NAN, false));
		await assertAlert(test, repository, ANY_REASON, false);

		first.child.kill("SIGKILL");
		await once(first.child, "exit");
		const second = await startSource(test, "--listen", first.listen, "--data", "none");
		await eventually(async () => {
			const { ready, events, nodes } = await getStatus(repository);
			assert.ok(ready && events.at(-1)?.kind === "source_up" && nodes[0].load.nan_subscriptions);
		});
		await assertAlert(test, repository, HAVE_NAN, true);
		await assertAlert(test, repository, ANY_REASON, true);

		await publish(second, "X", "2");
		await eventually(() => assertAlert(test, repository, HAVE_NAN, false));
	});

	it("fire at a repository whose provider is overloaded", async (test) => {
		const source = await startSource(test, "--bandwidth", "16kbit");
		const repository = await startRepository(test, source, "--want", "*@0.5");
		let round = 0;
		const publishAll = () => {
			round++;
			const body = Array.from({ length: 100 }, (_, i) => `i${i} ${round}\n`).join("");
			return fetch(`${source.url}/items`, { method: "POST", body });
		};

		await eventually(async () => {
			assert.ok((await publishAll()).ok);
			const [provider, dependent] = (await getStatus(source)).nodes;
			assert.ok(provider.load.link_use_percent > 50);
			assert.ok(dependent.health.reasons.some(({ kind }) => kind === "loss"));
		});
		await assertAlert(test, repository, ANY_REASON, true);
	});
});
