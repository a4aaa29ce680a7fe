import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(globalIgnores(["dist"]), typescript.configs.strictTypeChecked, {
  languageOptions: { parserOptions: { projectService: true } },
});
