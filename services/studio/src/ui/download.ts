export function download(name: string, content: Blob | string[]): void {
  const blob = content instanceof Blob ? content : new Blob(content.map((line) => `${line}\n`));
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
