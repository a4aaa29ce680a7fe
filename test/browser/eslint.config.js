import js from "@eslint/js";
import globals from "globals";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Render data as text, never as markup." }));

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "no-eval": "error", "no-restricted-properties": ["error", ...parsesMarkup] } },
];
