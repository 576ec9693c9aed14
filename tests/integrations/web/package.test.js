import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { it } from "node:test";
import { promisify } from "node:util";

import { publish, recipe, start, startSource, temporaryFile } from "./support.js";

const run = promisify(execFile);

const TYPED = `import { Nearcast, type Reading } from "nearcast";
const client = new Nearcast({ servers: ["http://a"], token: async () => "t" });
const stop: () => void = client.subscribe("X", (reading: Reading) => reading.text.length);
// @ts-expect-error
client.subscribe("X", (reading) => reading.txet);
// @ts-expect-error
new Nearcast({ pace: 250 });
`;

it("the packed client installs, runs in Node and has types", { timeout: 120000 }, async (test) => {
	const cwd = dirname(temporaryFile(test, "package.json", '{"type": "module"}'));
	const { stdout } = await run("npm", ["pack", "--silent", "./browser", "--pack-destination", cwd]);
	const { stdout: version } = await run(process.env.TEST_PROGRAM, ["--version"]);
	assert.equal(stdout.trim(), `${version.trim().replace(" ", "-")}.tgz`);
	await run("npm", ["install", "--offline", "--no-audit", stdout.trim()], { cwd });

	writeFileSync(join(cwd, "typed.ts"), TYPED);
	const checks = ["--strict", "--noEmit", "--module", "nodenext", "--lib", "es2022", "typed.ts"];
	await run(resolve("node_modules/.bin/tsc"), checks, { cwd });

	const source = await startSource(test);
	const program = recipe("docs/browser.md", "## From npm", "js");
	await publish(source, "AAPL", "101.10");
	symlinkSync(resolve("node_modules/ws"), join(cwd, "node_modules/ws"));
	writeFileSync(join(cwd, "main.js"), program.replace("http://127.0.0.1:8400", source.url));
	const output = createInterface(start(test, process.execPath, ["main.js"], { cwd }).stdout);
	assert.deepEqual(await once(output, "line"), ["AAPL 101.10"]);
});
