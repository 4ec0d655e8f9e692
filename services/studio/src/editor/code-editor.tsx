import { useComputedColorScheme } from "@mantine/core";
import { editor, KeyCode, KeyMod, MarkerSeverity } from "monaco-editor/editor";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { type Workspace, writeFile } from "../draft/workspace.ts";
import { syncModels, uriOf } from "./monaco.ts";

const OPTIONS: editor.IStandaloneEditorConstructionOptions = {
  model: null,
  automaticLayout: true,
  fontFamily: '"JetBrains Mono Variable", ui-monospace, monospace',
  fontSize: 13,
  lineHeight: 21,
  tabSize: 2,
  minimap: { enabled: false },
  padding: { top: 12 },
  scrollBeyondLastLine: false,
  renderFinalNewline: "on",
  fixedOverflowWidgets: true,
  wordWrap: "on",
  wrappingIndent: "indent",
  lineNumbersMinChars: 4,
  occurrencesHighlight: "off",
  "bracketPairColorization.enabled": false,
  ariaLabel: "Source. Control+M lets Tab leave the editor.",
} as editor.IStandaloneEditorConstructionOptions;

interface Props {
  workspace: Workspace;
  path: string;
  line?: number;
  readOnly: boolean;
  onRun(): void;
}

export default function CodeEditor({
  workspace: { project, head, files, diagnostics },
  path,
  line,
  readOnly,
  onRun,
}: Props): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const isSyncing = useRef(false);
  const places = useRef(new Map<string, editor.ICodeEditorViewState | null>());
  const [view, setView] = useState<editor.IStandaloneCodeEditor>();
  const theme = useComputedColorScheme();
  const save = useEffectEvent((text: string) => isSyncing.current || writeFile(head, path, text));
  const run = useEffectEvent(onRun);

  useLayoutEffect(() => editor.setTheme(theme), [theme]);

  useLayoutEffect(() => {
    const made = editor.create(element.current as HTMLElement, OPTIONS);
    made.onDidChangeModelContent(() => save(made.getValue()));
    made.addAction({ id: "run", label: "Run", keybindings: [KeyMod.CtrlCmd | KeyCode.Enter], run: () => run() });
    setView(made);
    return () => made.dispose();
  }, []);

  // Before the next key press, or that would be typed over an older text.
  useLayoutEffect(() => {
    isSyncing.current = true;
    syncModels(project, files, path);
    isSyncing.current = false;
  }, [project, files, path]);

  useLayoutEffect(() => {
    view?.setModel(editor.getModel(uriOf(project, path)));
    view?.restoreViewState(places.current.get(path) ?? null);
    return () => void places.current.set(path, view?.saveViewState() ?? null);
  }, [view, project, path]);

  useLayoutEffect(() => view?.updateOptions({ readOnly }), [view, readOnly]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the same line of another file is another place
  useEffect(() => {
    if (!view || !line) return;
    view.setPosition({ lineNumber: line, column: 1 });
    view.revealLineInCenter(line);
    view.focus();
    const range = { startLineNumber: line, endLineNumber: line, startColumn: 1, endColumn: 1 };
    const marks = view.createDecorationsCollection([
      { range, options: { isWholeLine: true, className: "linked-line" } },
    ]);
    const typing = view.onDidChangeModelContent(() => marks.clear());
    return () => {
      typing.dispose();
      marks.clear();
    };
  }, [view, path, line]);

  useEffect(() => {
    const model = editor.getModel(uriOf(project, path));
    if (!model) return;
    const markers = diagnostics
      .filter(({ file }) => file === path)
      .map(({ line, column, message }) => ({
        message,
        severity: MarkerSeverity.Error,
        source: "build",
        startLineNumber: line,
        startColumn: column,
        endLineNumber: line,
        endColumn: Number.MAX_SAFE_INTEGER,
      }));
    editor.setModelMarkers(model, "build", markers);
  }, [project, path, diagnostics]);

  return <div ref={element} className="source" />;
}
