const { configs } = require("@eslint/js");

module.exports = [
  configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "no-eval": "error",
      "no-implied-eval": "error",
      // tsc checks names, and knows the browser's.
      "no-undef": "off",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
