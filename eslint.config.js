import js from "@eslint/js";
import globals from "globals";

export default [
	{ ignores: ["build/"] },
	js.configs.recommended,
	{ rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
	{ files: ["browser/**", "dashboard/**"], languageOptions: { globals: globals.browser } },
	{
		ignores: ["browser/**", "dashboard/**"],
		languageOptions: { globals: { ...globals.node, ...globals.browser } },
	},
];
