/**
 * Whether all of `text` fits a pattern in which `*` stands for any characters and `?` for one. Unlike a regular
 * expression, it returns only to the latest `*`, so no pattern can make it take exponential time.
 */
export function matchesWildcard(pattern: string, text: string): boolean {
  if (!pattern.includes("*") && !pattern.includes("?")) return pattern === text;
  const wanted = [...pattern];
  const given = [...text];
  let star: { after: number; from: number } | undefined;
  let next = 0;
  for (let at = 0; at < given.length; ) {
    if (wanted[next] === "*") {
      star = { after: ++next, from: at };
    } else if (wanted[next] === "?" || wanted[next] === given[at]) {
      next++;
      at++;
    } else if (star) {
      next = star.after;
      at = ++star.from;
    } else {
      return false;
    }
  }
  return wanted.slice(next).every((each) => each === "*");
}
