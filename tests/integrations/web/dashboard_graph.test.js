// The picture of the overlay.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
	PHONE,
	cell,
	choose,
	fakeStatus,
	isVisible,
	openDashboard,
	shows,
	showsMatch,
	startPatientSource,
	textsOf,
} from "./dashboard_support.js";
import { eventually, publish, startRepository } from "./support.js";

const DESKTOP = { viewport: { width: 1280, height: 900 } };

test("links show what they carry, of all items or of one", async (context) => {
	const source = await startPatientSource(context);
	await publish(source, "A", "1");
	await publish(source, "B", "1");
	await startRepository(context, source, "--name", "east", "--want", "A@1", "--want", "B@1");
	await startRepository(context, source, "--name", "west", "--want", "B@1");
	await startRepository(context, source, "--name", "spare");
	const page = await openDashboard(context, source);

	await shows(page, ".link.feeding text", "1", "2");
	await shows(page, ".link.idle title", "source → spare: 0 items");
	await eventually(async () => assert.equal(await cell(page, "source", "Feeds"), "2"));
	await page.locator(".node[data-node=west]").hover();
	await showsMatch(page, "#graph-caption", /^west is fed by source \(1 item.*no other node\.$/);
	await choose(page, "#overlay-scope", "Only A");
	await shows(page, ".node .name", "source", "east");
});

test("a repository's page says who feeds it, and whom it feeds", async (context) => {
	const source = await startPatientSource(context, "--degree", "1");
	await publish(source, "X", "1");
	const upper = await startRepository(context, source, "--name", "upper", "--want", "X@1");
	await startRepository(context, source, "--name", "lower", "--want", "X@2");
	const page = await openDashboard(context, upper);

	await showsMatch(
		page,
		"#graph-caption",
		/^upper is fed by source \(1 item\), and feeds lower \(1 item/,
	);
	await shows(page, ".node .name", "upper", "lower", "source");
	await showsMatch(page, "#scope", new RegExp(`only its own links.*${source.listen}`));
});

test("long names that differ look different", async (context) => {
	const page = await openDashboard(context, await startPatientSource(context));
	const long = "x".repeat(30);
	const groups = [
		[
			"frankfurt-datacentre-rack-01-edge-repository",
			"frankfurt-datacentre-rack-02-edge-repository",
		],
		[long, `${long}x`, `${long}xx`],
		["a", "b", "c"].flatMap((one) => ["1", "2"].map((two) => long + one + long + two + long)),
		["😀".repeat(30) + "a" + "😀".repeat(30), "😀".repeat(30) + "b" + "😀".repeat(30)],
	];
	const shorten = async (all) => [...(await import("./labels.js")).shortenAll(all, 22)];
	const labels = new Map(await page.evaluate(shorten, groups.flat()));
	assert.equal(new Set(labels.values()).size, groups.flat().length);
	assert.ok([...labels.values()].every((label) => label.isWellFormed() && [...label].length <= 26));
	assert.equal(labels.get(groups[0][1]), "…rack-02…");
});

const names = (count) => Array.from({ length: count }, (_, index) => `r${index + 1}`);
const tree = (count, degree) =>
	names(count).map((to, index) => {
		const parent = Math.floor(index / degree);
		return { from: parent ? `r${parent}` : "source", to, items: 1 + (index % 7) };
	});

/** Shapes that would take a hundred processes, as changes to a real node's status. */
const SHAPES = {
	"a wide overlay": { links: tree(100, 54) },
	"a bushy overlay": { links: tree(100, 3) },
	"a deep tree": { links: tree(30, 1) },
	"a mesh": {
		links: [
			...tree(100, 9),
			...tree(100, 4),
			...tree(100, 2).map(({ from, to }) => ({ from: to, to: from, items: 1 })),
		],
	},
	"sources with standbys": {
		links: [
			...tree(20, 4),
			{ from: "london", to: "source", items: 3 },
			{ from: "source", to: "london", items: 2 },
		],
		sources: ["source", "london"].map((name) => ({
			name,
			address: "",
			owns: [name],
			standbys: ["10.0.0.1:7400", "10.0.0.2:7400"],
		})),
	},
};

function readBoxes() {
	return [...document.querySelectorAll(".node")].map((node) => ({
		name: node.dataset.node,
		label: node.querySelector(".name").textContent,
		text: node.querySelector(".name").getBoundingClientRect().toJSON(),
		...node.querySelector("rect").getBoundingClientRect().toJSON(),
	}));
}

const overlap = (a, b) =>
	a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

for (const [screen, options] of Object.entries({ desktop: DESKTOP, phone: PHONE }))
	test(`large overlays keep every name, and their depth, on a ${screen}`, async (context) => {
		const source = await startPatientSource(context);
		const status = await (await fetch(`${source.url}/status`)).json();
		const page = await openDashboard(context, source, options);
		let changes = {};
		await fakeStatus(page, () => ({ ...status, ...changes }));

		for (const [title, shape] of Object.entries(SHAPES)) {
			changes = shape;
			await page.reload();
			await page.waitForSelector(".link.branch");
			const boxes = await page.evaluate(readBoxes);
			const byName = new Map(boxes.map((box) => [box.name, box]));
			const branches = await textsOf(page, ".link.branch title");

			assert.ok(
				shape.links.every(({ to }) => byName.has(to)),
				title,
			);
			for (const box of boxes) {
				assert.equal(box.label, box.name, title);
				assert.ok(box.text.right <= box.right && box.text.height >= 12, title);
				assert.ok(!boxes.some((other) => other !== box && overlap(box, other)), title);
			}
			assert.equal(branches.length, boxes.length - (shape.sources?.length ?? 1), title);
			for (const [, from, to] of branches.map((text) => text.match(/(.*) → (.*): /)))
				assert.ok(byName.get(from).left < byName.get(to).left, title);
			assert.equal(
				await page.evaluate(() => document.documentElement.scrollWidth),
				options.viewport.width,
				title,
			);
		}
	});

test("a node's other providers are marked, and drawn when it is pointed at", async (context) => {
	const source = await startPatientSource(context);
	const status = await (await fetch(`${source.url}/status`)).json();
	const page = await openDashboard(context, source);
	const main = names(6).map((to) => ({ from: "source", to, items: 9 }));
	const others = names(5).map((to) => ({ from: "r6", to, items: 2 }));
	await fakeStatus(page, () => ({ ...status, links: [...main, ...others] }));

	await shows(page, ".link text", "9", "9+", "9+", "9+", "9+", "9+");
	assert.ok(await isVisible(page, "#more-links"));
	await page.locator(".node[data-node=r2]").hover();
	await shows(page, ".link.picked title", "r6 → r2: 2 items", "source → r2: 9 items");
});
