// HTTP as other programs meet it. The tests run side by side, as two of them wait for timers.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { connect } from "node:net";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { describe, it } from "node:test";
import { promisify } from "node:util";

import { startNginx } from "./nginx.js";
import * as support from "./support.js";

const { eventually, publish, start, startRepository, startSource, temporaryFile } = support;
const run = promisify(execFile);

async function nextLine(lines, prefix) {
	for (;;) {
		const { value } = await lines.next();
		if (value.startsWith(prefix)) return value;
	}
}

describe("HTTP", { concurrency: true, timeout: 60000 }, () => {
	it("streams promptly through nginx, and speaks up while idle", async (test) => {
		const source = await startSource(test);
		const { url } = await startNginx(test, source);
		await publish(source, "X", "1");
		const [reply] = await once(get(`${url}/stream?item=X@0.1%`), "response");
		const lines = createInterface(reply)[Symbol.asyncIterator]();

		assert.match(await nextLine(lines, "data:"), /"value":1,/);
		await nextLine(lines, ":");
		await publish(source, "X", "2");
		assert.match(await nextLine(lines, "data:"), /"value":2,/);
		reply.destroy();
	});

	it("drops a request that never ends, however it trickles", async (test) => {
		const [host, port] = (await startSource(test)).http.split(":");
		const [silent, trickling] = [connect(port, host), connect(port, host)];
		const closings = [silent, trickling].map(
			(socket) => new Promise((resolve) => socket.on("error", resolve).on("close", resolve)),
		);
		trickling.write("GET / HTTP/1.1\r\n");
		const trickle = setInterval(() => trickling.write("A: b\r\n"), 200);
		test.after(() => clearInterval(trickle));
		await Promise.all(closings);
	});

	it("gives metrics that promtool accepts", async (test) => {
		const source = await startSource(test);
		await publish(source, "X", "1", "2", "3");
		const input = await (await fetch(`${source.url}/metrics`)).text();

		execFileSync("promtool", ["check", "metrics"], { input });
		assert.match(input, /^nearcast_updates_in_total 3$/m);
		assert.match(input, /^nearcast_fidelity_loss_ratio 0$/m);
		assert.match(input, /^nearcast_bytes_out_total 0$/m);
	});

	it("gives Prometheus values from a repository that did not carry them", async (test) => {
		const source = await startSource(test);
		const repository = await startRepository(test, source);
		const values = { 'home/"a\\b" °C': "61.5", "home/flow": "70", "home/return": "50" };
		for (const [item, value] of Object.entries(values)) await publish(source, item, value);
		await publish(source, "home/dead", "nan");
		const scraping = support.recipe("docs/http.md", "## Values in Prometheus");
		const settings = `global: {scrape_interval: 1s}\n${scraping}`;
		const path = temporaryFile(test, "yml", settings.replace("127.0.0.1:8400", repository.http));
		const address = `127.0.0.1:${await support.freePort()}`;
		start(test, "prometheus", [
			...[`--config.file=${path}`, `--storage.tsdb.path=${dirname(path)}`],
			...[`--web.listen-address=${address}`, "--log.level=error"],
		]);

		await eventually(async () => {
			const reply = await fetch(`http://${address}/api/v1/query?query=nearcast_value`);
			const series = (await reply.json()).data.result;
			assert.deepEqual(
				Object.fromEntries(series.map(({ metric, value }) => [metric.item, value[1]])),
				{ ...values, "home/dead": "NaN", '="home/flow"-"home/return"': "20" },
			);
		});
		const input = await (await fetch(`${repository.url}/metrics?item=*`)).text();
		execFileSync("promtool", ["check", "metrics"], { input });
	});

	it("serves curl over TLS, and nothing without it", async (test) => {
		const { key, certificate } = await support.makeCertificate(test);
		const source = await startSource(test, "--tls-cert", certificate, "--tls-key", key);
		const curl = (path) => ["-sSfN", "--cacert", certificate, `https://${source.http}${path}`];

		await run("curl", [...curl("/items/X"), "-X", "PUT", "-d", "1.50"]);
		const output = createInterface(start(test, "curl", curl("/stream?item=X")).stdout);
		assert.match(await nextLine(output[Symbol.asyncIterator](), "data:"), /"value":1.50,/);
		await assert.rejects(fetch(`${source.url}/items/X`));
	});
});
