// HTTP as other programs meet it. The tests run side by side, as two of them wait for timers.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { get } from "node:http";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { describe, it } from "node:test";
import { promisify } from "node:util";

import { eventually, publish, start, startSource, temporaryFile } from "./support.js";

const run = promisify(execFile);

/** Nothing is set but where nginx listens, where it proxies to and where its files go. */
function startNginx(test, node) {
	const path = temporaryFile(test, "nginx.conf");
	const folder = dirname(path);
	const stores = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
	writeFileSync(
		path,
		`daemon off; master_process off; pid nginx.pid; events {}
		http {
			access_log off; ${stores.map((store) => `${store}_temp_path ${store};`).join(" ")}
			server { listen unix:${folder}/socket; location / { proxy_pass ${node.url}; } }
		}`,
	);
	start(test, "nginx", ["-e", "stderr", "-p", folder, "-c", path]);
	return join(folder, "socket");
}

async function nextLine(lines, prefix) {
	for (;;) {
		const { value } = await lines.next();
		if (value.startsWith(prefix)) return value;
	}
}

describe("HTTP", { concurrency: true, timeout: 60000 }, () => {
	it("streams promptly through nginx, and speaks up while idle", async (test) => {
		const source = await startSource(test);
		const socketPath = startNginx(test, source);
		await publish(source, "X", "1");
		const [reply] = await eventually(() =>
			once(get({ socketPath, path: "/stream?item=X@0.1%" }), "response"),
		);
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

	it("serves curl over TLS, and nothing without it", async (test) => {
		const [key, certificate] = [temporaryFile(test, "key"), temporaryFile(test, "cert")];
		await run("openssl", [
			..."req -x509 -newkey ed25519 -noenc -subj /CN=node".split(" "),
			...["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
		]);
		const source = await startSource(test, "--tls-cert", certificate, "--tls-key", key);
		const curl = (path) => ["-sSfN", "--cacert", certificate, `https://${source.http}${path}`];

		await run("curl", [...curl("/items/X"), "-X", "PUT", "-d", "1.50"]);
		const output = createInterface(start(test, "curl", curl("/stream?item=X")).stdout);
		assert.match(await nextLine(output[Symbol.asyncIterator](), "data:"), /"value":1.50,/);
		await assert.rejects(fetch(`${source.url}/items/X`));
	});
});
