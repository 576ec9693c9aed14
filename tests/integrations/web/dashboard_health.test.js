// What the page says of the nodes, in health and under faults.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import * as dashboard from "./dashboard_support.js";
import { startProxy } from "./following.js";
import { eventually, publish, startRepository, startSource } from "./support.js";

const {
	cell,
	choose,
	enter,
	openDashboard,
	record,
	run,
	shows,
	showsMatch,
	startReader,
	textsOf,
	tile,
} = dashboard;

// These spend most of their time waiting for silence to be noticed, so they run side by side.
describe("under faults", { concurrency: 4 }, () => {
	test("nodes that were killed or frozen stay, marked, on a page opened later", async (context) => {
		const source = await startSource(context);
		await publish(source, "X", "5");
		const killed = await startRepository(context, source, "--name", "killed", "--want", "X@1");
		const frozen = await startRepository(context, source, "--name", "frozen", "--want", "X@1");
		const early = await openDashboard(context, source);
		await shows(early, "#node-rows bdi", "source", "frozen", "killed");

		killed.child.kill("SIGKILL");
		frozen.child.kill("SIGSTOP");
		await shows(early, "#health", "2 nodes lost");
		const page = await openDashboard(context, source);
		await shows(page, "#health", "2 nodes lost");
		await shows(page, ".node.danger .name", "frozen", "killed");
		await showsMatch(
			page,
			"#problems li",
			/^frozen went silent \d+ s ago\nkilled was lost \d+ s ago$/,
		);
		for (const name of ["killed", "frozen"])
			await showsMatch(
				page,
				`xpath///*[@id="event-list"]//*[contains(@class, "danger")][contains(., "${name}")]//time`,
				/^\d\d:\d\d:\d\d · \d+ s ago/,
			);

		frozen.child.kill("SIGCONT");
		await shows(page, ".node.danger .name", "killed");
	});

	test("health follows what readers get", async (context) => {
		const source = await startSource(context);
		await publish(source, "X", "5");
		const repository = await startRepository(context, source, "--name", "r");
		await startReader(context, repository, "X@1");
		const pages = [await openDashboard(context, source), await openDashboard(context, repository)];
		for (const page of pages) await shows(page, "#health", "Live");

		source.child.kill("SIGKILL");
		await shows(pages[1], "#health", "Cut off");
		await shows(pages[0], "#health", "No answer: stale");
		await startSource(context, "--listen", source.listen, "--http", source.http, "--data", "none");
		for (const page of pages) {
			await shows(page, "#health", "Degraded");
			await showsMatch(page, "#problems", /^r: .*NaN/);
			await shows(page, tile("Subscriptions"), "1", "1 with NaN");
		}
	});

	test("a repository whose provider is overloaded is not called live", async (context) => {
		const source = await startSource(context, "--bandwidth", "32kbit", "--stale-after", "1s");
		const repository = await startRepository(context, source, "--name", "r", "--want", "*@0");
		const page = await openDashboard(context, repository);
		const publishAll = (value) => {
			const body = Array.from({ length: 2000 }, (_, index) => `I${index} ${value}\n`).join("");
			return fetch(`${source.url}/items`, { method: "POST", body });
		};

		await eventually(async () => {
			await publishAll(Date.now());
			assert.deepEqual(await textsOf(page, "#health"), ["Degraded"]);
			assert.match((await textsOf(page, "#problems"))[0], /^r: /);
		});
	});

	test("values are NaN when the node, or its path, goes silent", async (context) => {
		const source = await startSource(context, "--stale-after", "1s");
		await publish(source, "X", "5");
		const repository = await startRepository(context, source, "--want", "X@1");
		const page = await openDashboard(context, repository);
		await page.locator("#item-list button").click();
		await shows(page, "#copy-value", "5");

		repository.child.kill("SIGSTOP");
		await shows(page, "#health, #copy-value.stale, #sent", "No answer: stale", "NaN", "–");
		repository.child.kill("SIGCONT");
		await shows(page, "#copy-value", "5");

		source.child.kill("SIGKILL");
		await shows(page, "#health, .stale", "Cut off", "NaN", "NaN", "NaN");
	});

	test("values are NaN while the stream alone is silent, and then come back", async (context) => {
		const source = await startSource(context, "--stale-after", "1s");
		await publish(source, "X", "5");
		const proxy = await startProxy(context, source.http);
		const page = await openDashboard(context, proxy);
		await shows(page, "#health, #copy-value", "Live", "5");

		proxy.dropsWebSockets = true;
		await publish(source, "X", "6");
		await shows(page, "#health, #copy-value", "Reconnecting", "NaN");
		proxy.dropsWebSockets = false;
		await shows(page, "#health, #copy-value", "Live", "6");
	});

	test("the figures are stale while requests for the status alone hang", async (context) => {
		const page = await openDashboard(context, await dashboard.startPatientSource(context));
		await shows(page, "#health", "Live");

		let held;
		page.on("request", (request) => {
			if (!held && request.url().includes("/status?")) held = request;
			else request.continue();
		});
		await page.setRequestInterception(true);
		await shows(page, "#health", "No answer: stale");
		assert.equal(held.failure(), null, "the page waited for the request to time out");
		await held.continue();
		await shows(page, "#health", "Live");
	});

	test("the page's own subscriptions are not counted", async (context) => {
		const source = await dashboard.startPatientSource(context);
		await publish(source, "X", "0");
		await startReader(context, source, "X@5000");
		const page = await openDashboard(context, source);
		await shows(page, "#copy-value", "0");

		const lines = Array.from({ length: 999 }, (_, index) => `X ${index + 1}\n`);
		run(["publish", "--server", source.listen], lines.join(""));
		await shows(page, tile("Messages saved"), "99.9%", "999 of 1K");
		await shows(page, tile("Subscriptions"), "1", "at 1 node");
	});

	test("a repository that rejoins has its true rates", async (context) => {
		const source = await startSource(context, "--stale-after", "500ms");
		await publish(source, "X", "0");
		const repository = await startRepository(context, source, "--name", "r", "--want", "X@0");
		const page = await openDashboard(context, source);
		const readRate = () =>
			eventually(async () => {
				const rate = Number(await cell(page, "r", "In/s"));
				assert.ok(rate >= 0);
				return rate;
			});
		let value = 0;
		await eventually(async () => {
			await publish(source, "X", `${++value}`);
			assert.ok(value >= 50 && (await cell(page, "r", "In/s")) > 0);
		});
		await eventually(async () => assert.equal(await readRate(), 0));

		repository.child.kill("SIGSTOP");
		await shows(page, "#health", "1 node lost");
		repository.child.kill("SIGCONT");
		await shows(page, ".node.danger .name");
		for (let answers = 0; answers < 2; answers++) {
			assert.ok((await readRate()) < 5);
			await page.waitForResponse((reply) => reply.url().includes("/status?"));
		}
	});

	test("every node lists the sources, and says which are away", async (context) => {
		const first = await startSource(context, "--name", "newyork", "--owns", "us/");
		const words = [
			"--name",
			'<i>"l"</i>',
			"--owns",
			"fx/",
			"--owns",
			"uk/",
			"--join",
			first.listen,
		];
		const second = await startSource(context, ...words);
		const repository = await startRepository(context, first);
		await publish(repository, "fx/X", "2");
		const pages = [await openDashboard(context, first), await openDashboard(context, repository)];

		await shows(pages[0], "#source-list bdi", "newyork", '<i>"l"</i>');
		await shows(pages[0], "#source-list code", "us/*", "fx/*, uk/*");
		await enter(pages[0], "#search", "fx/X");
		await shows(pages[0], "#health, #copy-value", "Live", "2");
		await choose(pages[0], "#overlay-scope", "Only fx/X");
		await showsMatch(pages[0], "#scope", /Only <i>"l"<\/i> knows the item's whole tree/);

		second.child.kill("SIGKILL");
		for (const page of pages)
			await shows(page, "#health, #source-list .danger bdi", "1 source away", '<i>"l"</i>');
		const metrics = await (await fetch(`${repository.url}/metrics`)).text();
		assert.match(metrics, /^nearcast_source_up{source="newyork"} 1$/m);
		assert.match(metrics, /^nearcast_source_up{source="<i>\\"l\\"<\/i>"} 0$/m);
	});

	test("nodes show their loss, and how full their links are", async (context) => {
		const source = await startSource(context, "--bandwidth", "64kbit", "--stale-after", "500ms");
		await publish(source, "X", "5");
		const repository = await startRepository(context, source, "--name", "r", "--want", "X@1");
		const page = await openDashboard(context, source);

		await showsMatch(page, tile("Fullest link"), /^[1-9]\d*%\nat source$/);
		await eventually(async () => {
			assert.equal(await cell(page, "source", "Uplink"), "64 kbit/s");
			assert.match(await cell(page, "source", "Links full"), /^[1-9]\d*%$/);
			assert.match(await cell(page, "r", "Links in"), /^[1-9][\d.]* k?bit\/s$/);
			assert.equal(await cell(page, "r", "Uplink"), "–");
		});

		source.child.kill("SIGSTOP");
		await eventually(async () => {
			const status = await (await fetch(`${repository.url}/status`)).json();
			assert.ok(status.lost_seconds > 0.5);
		});
		source.child.kill("SIGCONT");
		await eventually(async () => {
			assert.ok(parseFloat(await cell(page, "r", "Loss")) > 0.1);
			assert.ok(parseFloat((await textsOf(page, tile("Fidelity loss")))[0]) > 0.1);
		});
	});
});

test("six tabs on 100,000 items stay steady", async (context) => {
	const source = await dashboard.startPatientSource(context);
	const lines = Array.from({ length: 100000 }, (_, index) => `item/${index} 1\n`);
	run(["publish", "--server", source.listen], lines.join(""));
	const tabs = [];
	while (tabs.length < 6) tabs.push(await openDashboard(context, source));
	for (const tab of tabs) await shows(tab, "#health, #copy-value", "Live", "1");
	const page = tabs[5];
	const healths = await record(page, "#health");
	await page.$eval("#item-list", (list) => {
		new MutationObserver(() => (list.wasStale ||= list.matches(".stale"))).observe(list, {
			attributes: true,
		});
	});

	await page.locator("#search").fill("item/99999");
	await shows(page, "#item-count, #item-list data", "1 item, every 4 s", "1");
	await publish(source, "item/99999", "2");
	await shows(page, "#item-list data", "2");
	assert.deepEqual(await healths(), ["Live"]);
	assert.ok(!(await page.$eval("#item-list", (list) => list.wasStale)));
});
