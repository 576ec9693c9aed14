// The manual's recipes for stock Redis clients, as they are written there but for the port.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";

import { eventually, publish, recipe, start, startSource } from "../web/support.js";
import { PATIENCE, PYTHON, portOf } from "./support.js";

const commands = {
	"redis-py": [PYTHON, "-c"],
	ioredis: ["node", "--input-type=module", "-e"],
	"node-redis": ["node", "--input-type=module", "-e"],
};

describe("a recipe never shows an old value as good", { concurrency: true }, () => {
	for (const [name, [program, ...words]] of Object.entries(commands))
		test(name, PATIENCE, async (t) => {
			let source = await startSource(t);
			const code = recipe("docs/clients.md", `### ${name}`).replace("7400", portOf(source));
			const reader = start(t, program, [...words, code], { cwd: "examples" });
			let shown;
			const shows = (value) => eventually(() => assert.equal(shown, value));

			createInterface(reader.stdout).on("line", (line) => (shown = line));
			await publish(source, "AAPL", "100.00");
			await shows("100.00");

			// The new source has no store, so it has nothing to say of the item.
			source.child.kill("SIGKILL");
			await once(source.child, "exit");
			source = await startSource(t, "--listen", source.listen, "--data", "none");
			await shows("NaN");
			await publish(source, "AAPL", "101.00");
			await shows("101.00");

			source.child.kill("SIGSTOP");
			await shows("NaN");
			source.child.kill("SIGCONT");
			await shows("101.00");
		});
});
