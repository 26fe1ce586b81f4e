import js from "@eslint/js";
import globals from "globals";

const parsesHtml = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Labels, advice and notes must stay text. Build nodes with ui/dom.js.",
}));

export default [
  js.configs.recommended,
  {
    files: ["src/**"],
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: { eqeqeq: "error", "prefer-const": "error", "no-restricted-properties": ["error", ...parsesHtml] },
  },
  {
    files: ["src/service-worker.js"],
    languageOptions: { sourceType: "script", globals: globals.serviceworker },
  },
  // A browser that is too old for the app must still parse the script that says so.
  { files: ["src/start.js"], languageOptions: { ecmaVersion: 5, sourceType: "script" } },
];
