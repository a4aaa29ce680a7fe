import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(globalIgnores(["python"]), typescript.configs.strictTypeChecked, {
  languageOptions: { parserOptions: { projectService: true } },
});
