import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  worker: { format: "es" },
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
  server: { proxy: { "/api": "http://127.0.0.1:7401" } },
});
