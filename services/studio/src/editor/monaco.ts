import { editor, Uri } from "monaco-editor/editor";
import EditorWorker from "monaco-editor/editor/editor.worker?worker";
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
import TypeScriptWorker from "monaco-editor/languages/features/typescript/ts.worker?worker";
import sdkTypes from "../../../../shared/sdk-types/logicrail.d.ts?raw";

self.MonacoEnvironment = {
  getWorker: (_, label) =>
    label === "typescript" || label === "javascript" ? new TypeScriptWorker() : new EditorWorker(),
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

/** Makes Monaco's models those of the files. A model that stays keeps its undo history. */
export function syncModels(project: string, files: Map<string, string>): void {
  const wanted = new Map(Array.from(files, ([path, text]) => [uriOf(project, path).toString(), text]));
  for (const model of editor.getModels())
    if (model.uri.scheme === "file" && !wanted.has(model.uri.toString())) model.dispose();
  for (const [address, text] of wanted) {
    const uri = Uri.parse(address);
    const model = editor.getModel(uri);
    if (!model) editor.createModel(text, undefined, uri).setEOL(editor.EndOfLineSequence.LF);
    else if (model.getValue() !== text)
      model.pushEditOperations(null, [{ range: model.getFullModelRange(), text }], () => null);
  }
}

export const uriOf = (project: string, path: string): Uri => Uri.file(`/${project}/${path}`);
