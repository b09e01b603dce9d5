import js from "@eslint/js";
import globals from "globals";

// Paths start at the repository's root, where `npm run lint` runs ESLint.
export default [
  js.configs.recommended,
  { files: ["e2e/**/*.js"], languageOptions: { globals: { URL: "readonly", fetch: "readonly" } } },
  { files: ["internal/console/assets/*.js"], languageOptions: { globals: globals.browser } },
];
