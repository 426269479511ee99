import js from "@eslint/js";

export default [
    js.configs.recommended,
    // The type check knows the browser's names and inferno's.
    { files: ["cargo-ccprof/**/*.js", "tests/data/*.js"], languageOptions: { sourceType: "script" }, rules: { "no-undef": "off" } },
];
