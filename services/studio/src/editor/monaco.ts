import { editor, Uri } from "monaco-editor/editor";

import "monaco-editor/features/register.all";
import "monaco-editor/languages/definitions/javascript/register";
import "monaco-editor/languages/definitions/typescript/register";
import "monaco-editor/languages/definitions/yaml/register";
import {
  javascriptDefaults,
  ModuleKind,
  ModuleResolutionKind,
  ScriptTarget,
  typescriptDefaults,
} from "monaco-editor/languages/features/typescript/register";

import sdkTypes from "../../../../shared/sdk-types/logicrail.d.ts?raw";

// Monaco's own builds of its workers. Bundling TypeScript again would double the time of Studio's build.
const WORKERS = import.meta.glob<string>(
  "../../../../node_modules/monaco-editor/min/vs/assets/{ts,editor}.worker-*.js",
  { query: "?url", import: "default", eager: true, exhaustive: true },
);

self.MonacoEnvironment = {
  getWorker(_, label) {
    const name = label === "typescript" || label === "javascript" ? "/ts.worker" : "/editor.worker";
    return new Worker(Object.values(WORKERS).find((url) => url.includes(name)) as string);
  },
};

/** Packages and JSON files are not loaded into the browser. The build reports an import that is really missing. */
const UNRESOLVED_IMPORT = [2307, 2732, 2792, 7016];

for (const language of [typescriptDefaults, javascriptDefaults]) {
  language.setCompilerOptions({
    target: ScriptTarget.ESNext,
    module: ModuleKind.ESNext,
    moduleResolution: ModuleResolutionKind.NodeJs,
    // Each logic has a scope of its own, even one with no import or export.
    moduleDetection: 3,
    lib: ["lib.esnext.d.ts", "lib.webworker.d.ts"],
    strict: true,
    noImplicitAny: false,
    allowJs: true,
    allowNonTsExtensions: true,
    allowImportingTsExtensions: true,
    noEmit: true,
  });
  language.setDiagnosticsOptions({
    diagnosticCodesToIgnore: UNRESOLVED_IMPORT,
    onlyVisible: true,
    noSuggestionDiagnostics: true,
    noSemanticValidation: language === javascriptDefaults,
  });
  language.setExtraLibs([{ content: sdkTypes, filePath: "ts:logicrail.d.ts" }]);
  language.setEagerModelSync(true);
}

editor.defineTheme("light", {
  base: "vs",
  inherit: true,
  rules: [
    { token: "keyword", foreground: "4f46e5" },
    { token: "string", foreground: "11703a" },
    { token: "string.yaml", foreground: "11703a" },
    { token: "number", foreground: "92500a" },
    { token: "comment", foreground: "62626e" },
    { token: "type", foreground: "1a5fc4" },
  ],
  colors: {
    "editorLineNumber.foreground": "#70707c",
    "editor.lineHighlightBackground": "#f8f8fa",
    "editor.lineHighlightBorder": "#00000000",
  },
});
editor.defineTheme("dark", {
  base: "vs-dark",
  inherit: true,
  rules: [
    { token: "keyword", foreground: "9aa5fb" },
    { token: "string", foreground: "7fd8a4" },
    { token: "number", foreground: "f2b650" },
    { token: "comment", foreground: "8b8b98" },
    { token: "type", foreground: "72b2fb" },
  ],
  colors: {
    "editor.background": "#16161b",
    "editorLineNumber.foreground": "#8b8b98",
    "editor.lineHighlightBackground": "#1d1d24",
    "editor.lineHighlightBorder": "#00000000",
  },
});

// Monaco measures its font once, perhaps before it has loaded.
document.fonts.addEventListener("loadingdone", () => editor.remeasureFonts());

export const uriOf = (project: string, path: string): Uri => Uri.file(`/${project}/${path}`);

const RELATIVE_IMPORT = /(?:from|import)\s*["'](\.\.?\/[^"'\n]*)["']/g;
const ENDINGS = [".ts", ".d.ts", ".js", "/index.ts", "/index.js"];

/**
 * Gives a model to the open file and to what it imports, since hundreds of them would slow the editor down. A model
 * stays as long as its file does, and so keeps its undo history.
 */
export function syncModels(project: string, files: Map<string, string>, open: string): void {
  const pathOf = (uri: Uri): string => (uri.path.startsWith(`/${project}/`) ? uri.path.slice(project.length + 2) : "");
  for (const model of editor.getModels().filter(({ uri }) => uri.scheme === "file")) {
    const text = files.get(pathOf(model.uri));
    if (text === undefined) model.dispose();
    else if (model.getValue() !== text)
      model.pushEditOperations(null, [{ range: model.getFullModelRange(), text }], () => null);
  }
  const wanted = new Set([open]);
  for (const path of wanted) {
    const [uri, text] = [uriOf(project, path), files.get(path)];
    if (text === undefined) continue;
    if (!editor.getModel(uri)) editor.createModel(text, undefined, uri).setEOL(editor.EndOfLineSequence.LF);
    for (const [, request = ""] of text.matchAll(RELATIVE_IMPORT)) {
      const stem = pathOf(Uri.joinPath(uri, "..", request)).replace(/\.[jt]s$/, "");
      for (const ending of ENDINGS) wanted.add(stem + ending);
    }
  }
}
