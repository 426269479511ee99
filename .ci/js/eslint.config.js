import js from "@eslint/js";

export default [
    js.configs.recommended,
    // The type check knows which names exist.
    { rules: { "no-undef": "off" } },
    { files: ["cargo-ccprof/**/*.js", "tests/data/*.js"], languageOptions: { sourceType: "script" } },
];
