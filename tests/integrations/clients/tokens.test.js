// Signed tokens go both ways between nearcast and a stock library, PyJWT.
import assert from "node:assert/strict";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import test from "node:test";

import { startSource, temporaryFile } from "../web/support.js";
import { PATIENCE, PYTHON, portOf, run } from "./support.js";

const SIGN = `import jwt, sys, time
claims = {"exp": time.time() + 600, "nbf": 1, "subscribe": ["us/*"], "publish": ["us/é"]}
print(jwt.encode(claims, open(sys.argv[1]).read(), sys.argv[2], {"kid": "first"}))`;
const VERIFY = `import jwt, sys
print(*jwt.decode(sys.argv[3], open(sys.argv[1]).read(), [sys.argv[2]])["subscribe"])`;

const pair = (kind, options) =>
	generateKeyPairSync(kind, {
		...options,
		publicKeyEncoding: { type: "spki", format: "pem" },
		privateKeyEncoding: { type: "pkcs8", format: "pem" },
	});
const secret = randomBytes(32).toString("hex");
const KEYS = {
	HS256: { publicKey: secret, privateKey: secret },
	RS256: pair("rsa", { modulusLength: 2048 }),
	ES256: pair("ec", { namedCurve: "P-256" }),
};

for (const [algorithm, { publicKey, privateKey }] of Object.entries(KEYS))
	test(`PyJWT with ${algorithm}`, PATIENCE, async (t) => {
		const [verifying, signing] = [publicKey, privateKey].map((key) => temporaryFile(t, "key", key));
		const source = await startSource(t, "--token-key-file", verifying);
		const env = { ...process.env };
		env.REDISCLI_AUTH = run(PYTHON, ["-c", SIGN, signing, algorithm]).trim();
		const ask = (...words) => run("redis-cli", ["-p", portOf(source), ...words], { env });
		assert.equal(ask("MSET", "us/é", "1.5"), "OK\n");
		assert.equal(ask("GET", "us/é"), "1.5\n");
		assert.match(ask("GET", "uk/BP"), /^NOPERM/);

		const own = run(process.env.TEST_PROGRAM, [
			"token",
			"--key-file",
			signing,
			"--subscribe",
			"us/*",
		]).trim();
		assert.equal(run(PYTHON, ["-c", VERIFY, verifying, algorithm, own]), "us/*\n");
	});
