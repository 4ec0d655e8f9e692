import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  plugins: [
    {
      // Studio hands Monaco its workers. Vite would still bundle those that Monaco's source names.
      name: "no-default-workers",
      enforce: "pre",
      transform: {
        filter: { id: /monaco-editor/, code: "import.meta.url" },
        handler: (code) => code.replaceAll("import.meta.url", "location.href"),
      },
    },
  ],
  build: {
    // The content security policy allows no font as a data: URL.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    // "use client" means nothing without a server that renders.
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
    // The editor is large, and loads only when it is opened.
    chunkSizeWarningLimit: 10_000,
  },
});
