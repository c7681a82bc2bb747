import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build", "build-*", "server/web/codemirror.js"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["tests/browser/*.js", "server/*.js"], languageOptions: { globals: globals.node } },
];
