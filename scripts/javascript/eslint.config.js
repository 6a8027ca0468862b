import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 120],
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.map((property) => ({ property, message: "Users' names must stay text." })),
      ],
      // The page joins the modules into one scope by dropping each line that begins with `import`.
      "no-restricted-syntax": ["error", "ImportDefaultSpecifier", "ImportNamespaceSpecifier"],
    },
  },
];
